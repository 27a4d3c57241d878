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
    page.set_input_files("#file", file)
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
