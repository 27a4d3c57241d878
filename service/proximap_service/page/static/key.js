// The field for a key, which shows once the service asks for one. The key lasts as long as the tab.
import { byId } from "./dom.js";
import { draw, openAddress } from "./jobs.js";
import { listRecent } from "./listing.js";
import { state, update, watch } from "./state.js";

const FAULTS = { missing: "Enter your key to go on.", wrong: "This key is wrong. Check it, and try again." };
const field = byId("key");

field.value = state.key;
field.oninput = () => {
  if (!field.validity.valid) return;
  sessionStorage.setItem("key", field.value.trim());
  update({ key: field.value.trim() });
};

/** Take up what the lack of a key held up. */
byId("key-form").onsubmit = async (event) => {
  event.preventDefault();
  await listRecent();
  if (state.keyFault) return;
  if (location.hash) openAddress();
  else if (state.data.text || state.data.file) draw();
};

watch(["keyFault"], ({ key, keyFault }) => {
  if (key || keyFault) byId("key-form").hidden = false;
  byId("key-fault").textContent = FAULTS[keyFault] ?? "";
  field.ariaInvalid = keyFault === "wrong";
  if (keyFault) field.focus();
});
