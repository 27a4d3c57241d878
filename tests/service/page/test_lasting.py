"""A map outlasts a reload, a mistake and a lost connection."""

import os

from tests.service.live import wait_until
from tests.service.page.using import (
    ENDLESS,
    choose,
    curl_result,
    example,
    job_of,
    paste,
    press,
    redrawn,
    refusal,
    result_of,
    shown,
)

TRIANGLE = ",a,b,c\na,0,3,5\nb,3,0,4\nc,5,4,0\n"


def test_a_map_outlasts_a_reload_back_and_a_link_until_it_is_deleted(visit, server):
    page = visit(server)
    example(page, "8 cities")
    page.get_by_label("The numbers are").select_option("points")
    page.get_by_label("Compare by").select_option("manhattan")
    choose(page, "<b>lasting.csv", b"name,u,v\na,0,0\nb,3,1\nc,3,4\nd,1,7\n")
    shown(page)
    link, job, result = page.url, job_of(page), result_of(page)
    page.reload()
    shown(page)
    assert result_of(page) == result
    page.go_back()
    page.wait_for_selector("#title:text-is('8 cities')")
    assert page.input_value("#text").startswith("miles,")

    other = visit(server, link)
    shown(other)
    assert other.get_by_label("Compare by").input_value() == "manhattan"
    other.fill("[name=dimensions]", "1")
    press(other, "Draw the map")
    shown(other)
    assert result_of(other)["options"].items() >= {"metric": "manhattan", "dimensions": 1}.items()
    other.get_by_label("Compare by").select_option("euclidean")
    press(other, "Draw the map")
    assert "it needs the file" in refusal(other)

    row = page.locator(f"#recent li:has([href='#job={job}'])")
    row.get_by_role("link", name="<b>lasting.csv").click()
    page.wait_for_selector("#title:text-is('<b>lasting.csv')")
    page.once("dialog", lambda question: question.accept())
    row.get_by_role("button").click()
    row.wait_for(state="detached")
    assert page.is_visible("#welcome")
    assert server.client.get(f"/v1/jobs/{job}").status_code == 404
    assert "not on the service" in refusal(visit(server, link))


def test_a_mistake_leaves_the_map_and_a_paste_replaces_an_example(visit, server):
    page = visit(server)
    example(page, "8 cities")
    address = page.url
    paste(page, "a stray word")
    assert page.input_value("#text").startswith("miles,")
    paste(page, "Dear all,\nplease find attached\n")
    refusal(page)
    press(page, "Bring those back")
    page.get_by_label("Other options").fill("sead=1")
    press(page, "Draw the map")
    assert "seed" in refusal(page)
    assert (page.url, page.is_visible("#map"), len(result_of(page)["labels"])) == (address, True, 8)

    page.get_by_label("Other options").fill("")
    paste(page, TRIANGLE, "#text")
    shown(page)
    assert (page.input_value("#text"), result_of(page)["labels"]) == (TRIANGLE, ["a", "b", "c"])


def test_a_file_that_changed_on_disk_is_asked_for_again(visit, server, tmp_path):
    (file := tmp_path / "mine.csv").write_text(TRIANGLE.replace("4", "x"))
    os.utime(file, (0, 1e9))
    page = visit(server)
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a file")
    chooser.value.set_files(file)
    refusal(page)
    file.write_text(TRIANGLE)
    press(page, "Draw the map")
    page.wait_for_selector("#error:has-text('mine.csv has changed')")
    with page.expect_file_chooser() as chooser:
        press(page, "Choose it again")
    chooser.value.set_files(file)
    page.wait_for_selector("#title:text-is('mine.csv')")


def test_a_solve_is_followed_through_an_outage_a_typo_and_a_reload_and_can_be_cancelled(visit, server):
    page = visit(server)
    example(page, "8 cities")
    solving = "#phase:has-text('Solving: smacof')"
    page.get_by_label("Other options").fill(ENDLESS)
    press(page, "Draw the map")
    page.wait_for_selector(solving)
    path = f"/v1/jobs/{job_of(page)}"
    try:
        page.context.set_offline(True)
        page.wait_for_selector("#phase:has-text('out of reach')")
        assert page.is_visible("#map")
        page.context.set_offline(False)
        page.wait_for_selector(solving)
        page.get_by_label("Other options").fill("sead=1")
        press(page, "Draw the map")
        refusal(page)
        page.wait_for_selector(solving)
        page.reload()
        page.wait_for_selector(solving)
        page.context.set_offline(True)
        press(page, "Cancel")
        page.context.set_offline(False)
        wait_until(lambda: server.client.get(path).status_code == 404)
        assert job_of(page) == ""
    finally:
        server.client.delete(path)


def test_a_key_is_asked_for_beside_its_field_and_stays_out_of_the_address(visit, start_server, tmp_path):
    server = start_server(api_keys="ann:hunter2", workers=1)

    def enter(page, key):
        page.fill("#key", key)
        page.keyboard.press("Enter")

    page = visit(server)
    page.wait_for_selector("#key")
    press(page, "8 cities")
    enter(page, "hunter3")
    page.wait_for_selector("#key-fault:has-text('wrong')")
    assert not page.is_visible("#error")
    enter(page, "hunter2")
    shown(page)
    page.reload()
    shown(page)
    assert "hunter2" not in page.content() + page.url + server.log()
    assert curl_result(page, tmp_path, PROXIMAP_KEY="hunter2")["labels"][0] == "Athens"

    other = visit(server, page.url)
    enter(other, "hunter2")
    other.wait_for_selector("#title:text-is('8 cities')")


def test_another_caller_s_job_is_only_watched(visit, server, cities):
    job = server.client.post(f"/v1/jobs?name=theirs&{ENDLESS.replace(' ', '&')}", json=cities).json()["id"]
    try:
        page = visit(server)
        page.click(f"#recent [href='#job={job}']")
        press(page, "Stop watching")
        page.wait_for_selector("#welcome")
        row = page.locator(f"#recent li:has([href='#job={job}'])")
        row.get_by_text("running").wait_for()
        assert server.client.get(f"/v1/jobs/{job}").json()["status"] == "running"

        server.client.post(f"/v1/jobs/{job}/cancel")
        row.get_by_text("cancelled").wait_for()
        example(page, "8 cities")
        row.get_by_role("link").click()
        assert "was cancelled" in refusal(page)
        assert not page.is_visible("#map")
    finally:
        server.client.delete(f"/v1/jobs/{job}")


def test_a_map_outlasts_the_one_that_it_was_solved_from(visit, server, cities, tmp_path):
    first = server.client.post("/v1/jobs", json=cities).json()["id"]
    page = visit(server, f"{server.url}/#job={first}")
    shown(page)
    page.get_by_label("Method").select_option("smacof")
    redrawn(page, lambda: press(page, "Draw the map"))
    page.once("dialog", lambda question: question.accept())
    page.click(f"#recent li:has([href='#job={first}']) button")
    wait_until(lambda: server.client.get(f"/v1/jobs/{first}").status_code == 404)
    assert curl_result(page, tmp_path)["coordinates"] == result_of(page)["coordinates"]
    page.get_by_label("Method").select_option("classical")
    redrawn(page, lambda: press(page, "Draw the map"))
    assert result_of(page)["labels"] == cities["labels"]


def test_a_file_that_is_chosen_again_for_a_link_is_read_as_it_was(visit, server):
    table = b"name,w,x,y,z\nu,0,3,3,1\nv,0,1,4,7\nyear,1990,2005,1970,2020\n"
    query = "input=points&objects_in=columns&ignore_columns=z"
    job = server.client.post(f"/v1/jobs?{query}", content=table).json()["id"]
    page = visit(server, f"{server.url}/#job={job}")
    shown(page)
    assert page.text_content("#recipe").endswith("Objects are in: Columns · Left out: z")
    page.get_by_label("Compare by").select_option("manhattan")
    press(page, "Draw the map")
    redrawn(page, lambda: choose(page, "table.csv", table, "Choose it again"))
    result = result_of(page)
    assert (result["labels"], result["options"]["metric"]) == (["w", "x", "y"], "manhattan")


def test_older_maps_are_listed_and_told_apart(visit, server):
    jobs = [
        server.client.post(f"/v1/jobs?name=same&seed={seed}", json={"condensed": [3, 5, 4]}).json()["id"]
        for seed in range(1, 12)
    ]
    page = visit(server)
    oldest = page.locator(f"#recent li:has([href='#job={jobs[0]}'])")
    page.wait_for_selector("#older")
    assert oldest.count() == 0
    press(page, "Show older maps")
    assert "seed=1 " in oldest.text_content()
    page.once("dialog", lambda question: question.accept())
    oldest.get_by_role("button").click()
    oldest.wait_for(state="detached")


def test_a_file_that_is_removed_from_stored_data_does_not_act_unseen(visit, server):
    second = {"compare_to": [[0, 1, 2], [1, 0, 4], [2, 4, 0]], "include": ["mantel"]}
    job = server.client.post(
        "/v1/jobs", json={"condensed": [3, 5, 4], "labels": list("abc"), **second}
    ).json()["id"]
    page = visit(server, f"{server.url}/#job={job}")
    shown(page)
    page.click("text=More models and files")
    redrawn(page, lambda: choose(page, "known.csv", b"name,x,y\na,0,0\nb,3,0\n", "Choose fixed positions"))
    assert result_of(page)["coordinates"][:2] == [[0, 0], [3, 0]]
    press(page, "Remove fixed positions")
    press(page, "Draw the map")
    assert "the file that you removed" in refusal(page)
