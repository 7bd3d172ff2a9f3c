"""The dashboard in headless Chromium. The tests share a browser and two replicas, and run in any order."""

import csv
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from harness.deployment import Deployment
from harness.proxy import Proxy
from harness.reading import HOUR, MINUTE, Reading, now
from harness.waiting import PATIENCE_S

pytestmark = pytest.mark.xdist_group("dashboard")

RULES = """
defaults: {offline_after: off}
rules: [{match: {location: "Pharmacy*"}, preset: vaccine_fridge}]
"""
MARKUP = "<img src=x onerror=alert(1)>/../*?&\"'" + "w" * 80
SHELVES = [f"shelf-{number:03}" for number in range(120)]
READ_TOKEN, ACT_TOKEN = "r" * 32, "a" * 32
FIRST_HOUR = (now() // HOUR - 4) * HOUR
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic"]
DESKTOP = {"width": 1100, "height": 700}
PHONE = {"width": 390, "height": 800}


def pharmacy(device, *values):
    """A reading every half hour from FIRST_HOUR."""
    return [
        Reading(device, FIRST_HOUR + step * 30 * MINUTE, float(value), location="Pharmacy")
        for step, value in enumerate(values)
    ]


def serve(deployment, readings):
    deployment.use_rules(RULES)
    deployment.init(partitions=1)
    deployment.produce(readings)
    replica = deployment.start()
    deployment.url = replica.wait_for_log(r"dashboard: (http://\S+/)\s")[1]
    deployment.wait_committed(replica)
    return deployment


@pytest.fixture(scope="module")
def site(stack, tmp_path_factory):
    """Four open incidents, and no tokens."""
    with Deployment(stack, tmp_path_factory.mktemp("site")) as deployment:
        yield serve(
            deployment,
            [
                *pharmacy("mended", 4, 6, 9, 10, 5, 3),
                *pharmacy("frozen", 4, -1),
                *pharmacy("warm", 4, 9.5),
                *pharmacy("door[1]", 4, 9),
                Reading(MARKUP, FIRST_HOUR, 36.0, location=f"<b>{MARKUP}"),
                *(Reading(shelf, FIRST_HOUR, 20.0, location="Warehouse") for shelf in SHELVES),
            ],
        )


@pytest.fixture(scope="module")
def calm_site(stack, tmp_path_factory):
    """One device in order, behind tokens."""
    with Deployment(stack, tmp_path_factory.mktemp("calm")) as deployment:
        deployment.env |= {"SLEET_API_READ_TOKEN": READ_TOKEN, "SLEET_API_ACT_TOKEN": ACT_TOKEN}
        yield serve(deployment, pharmacy("fridge", 5))


@pytest.fixture(scope="module")
def tab():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        tab = browser.new_page(locale="en-GB", timezone_id="UTC")
        tab.set_default_timeout(PATIENCE_S * 1000)
        tab.faults = []
        tab.on("pageerror", lambda error: tab.faults.append(error))
        tab.on("dialog", lambda dialog: tab.faults.append(dialog.message))
        tab.on("console", lambda line: "Security Policy" in line.text and tab.faults.append(line.text))
        yield tab


@pytest.fixture
def page(tab):
    """Fails its test on an uncaught error, an alert box or a breach of the content security policy."""
    tab.faults.clear()
    tab.set_viewport_size(DESKTOP)
    yield tab
    tab.evaluate("localStorage.clear()")
    tab.goto("about:blank")
    tab.context.clear_cookies()
    assert not tab.faults


@pytest.fixture
def other_site(tmp_path):
    """The address of an empty page on another port."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def device_page(site, device):
    return f"{site.url}device?{urlencode({'id': device})}"


def tab_to(page, name):
    """Presses Tab until the button of this name has the focus, which must be visible."""
    button = page.get_by_role("button", name=name)
    expect(button).to_be_visible()
    for _ in range(30):
        page.keyboard.press("Tab")
        if button.evaluate("button => button === document.activeElement"):
            break
    expect(button).to_be_focused()
    expect(button).to_have_css("outline-style", "solid")


def log_in(page, url, token):
    page.goto(url)
    page.locator("input[type=password]").fill(token)
    page.keyboard.press("Enter")


def test_the_overview_puts_incidents_first_then_devices_by_location(page, site):
    page.goto(site.url)
    expect(page.locator("h1")).to_contain_text("4 open incidents")
    expect(page).to_have_title(re.compile(r"^\(4 open\)"))
    expect(page.locator(".incident").first).to_contain_text(
        re.compile("Critical.*Too cold.*Limit 2.0.°C, alerted at −1.0.°C.*Pharmacy.*frozen")
    )
    expect(page.locator("#devices h3")).to_have_text([f"<b>{MARKUP}", "Pharmacy", "Warehouse"])
    expect(page.locator(".tile", has_text="mended")).to_contain_text(
        re.compile("3.0.°C.*OK.*2.0 to 8.0.°C.*seen (just now|.* ago)")
    )


def test_devices_are_paged_searched_and_filtered(page, site):
    page.goto(site.url)
    ids = page.locator(".tile .id")
    expect(ids).to_have_count(100)
    page.get_by_role("button", name="Next").click()
    expect(ids).to_have_text(SHELVES[95:])
    page.get_by_label("Search devices").fill("SHELF-00")
    expect(ids).to_have_text(SHELVES[:10])
    page.reload()
    expect(ids).to_have_text(SHELVES[:10])
    page.get_by_role("link", name="1 too cold").click()
    expect(ids).to_have_text(["frozen"])


def test_a_live_update_leaves_the_focus_where_it_is(page, site):
    page.goto(f"{site.url}?search=shelf-11")
    tile = page.locator(".tile", has_text="shelf-119")
    tile.focus()
    site.produce([Reading("shelf-119", now(), 21.5, location="Annex")])
    expect(page.locator("#devices h3")).to_have_text(["Annex", "Warehouse"])
    expect(tile).to_contain_text("21.5")
    expect(tile).to_be_focused()
    site.produce([Reading("shelf-119", now(), 21.0, location="Warehouse")])
    expect(page.locator("#devices h3")).to_have_text(["Warehouse"])


def test_the_device_page_charts_hours_limits_and_excursions(page, site):
    page.goto(device_page(site, "mended"))
    expect(page.locator("#extremes")).to_have_text("From 3.0 °C to 10.0 °C, with 1 excursion.")
    expect(page.locator("#past")).to_contain_text(re.compile("Too warm.*ended at 5.0.*for 1.h 0.min"))
    drawn = page.evaluate("Chart.getChart('chart').data.datasets.map(set => set.data.map(point => point.y))")
    assert drawn == [[6, 10, 5], [5, 9.5, 4], [4, 9, 3]]

    def tint(time, celsius):
        """Which of red, green and blue is strongest there, or None where nothing is drawn."""
        *colour, opacity = page.evaluate(
            """([time, celsius]) => {
                const {ctx, scales: {x, y}} = Chart.getChart('chart');
                const pixel = ctx.getImageData(x.getPixelForValue(time), y.getPixelForValue(celsius), 1, 1);
                return [...pixel.data];
            }""",
            [time, celsius],
        )
        return "RGB"[colour.index(max(colour))] if opacity else None

    assert tint(FIRST_HOUR - 90 * MINUTE, 2.5) == "G"
    assert tint(FIRST_HOUR + 90 * MINUTE, 2.5) == "R"
    assert tint(FIRST_HOUR - 90 * MINUTE, 8.5) is None

    page.get_by_text("Hourly figures as a table").click()
    expect(page.locator("#hours tbody tr").first.locator("td")).to_have_text(
        ["3.0 °C", "4.0 °C", "5.0 °C", "2"]
    )


def test_an_unknown_device_is_called_that(page, site):
    page.goto(device_page(site, "nobody"))
    expect(page.locator("h1")).to_have_text("No such device")


def test_acknowledging_by_keyboard_survives_a_live_update(page, site):
    page.goto(device_page(site, "warm"))
    tab_to(page, "Acknowledge: Too warm, warm")
    page.keyboard.press("Enter")
    page.keyboard.type("night ")
    site.produce([Reading("warm", now(), 9.75, location="Pharmacy")])
    expect(page.locator(".figures")).to_contain_text("9.75")
    page.keyboard.type("shift\n")
    expect(page.locator("#open")).to_contain_text("Acknowledged by night shift")
    expect(page.locator("#open a")).to_be_focused()


def test_silencing_by_keyboard_takes_the_id_literally_and_can_be_undone(page, site):
    page.goto(device_page(site, "door[1]"))
    tab_to(page, "Silence")
    page.keyboard.press("Enter")
    for keys in ("duty", "4"):
        page.keyboard.type(keys)
        page.keyboard.press("Tab")
    page.keyboard.type("restocking\n")
    expect(page.locator("#silences")).to_contain_text("by duty · restocking")
    (silence,) = page.request.get(f"{site.url}api/silences").json()["silences"]
    assert (silence["deviceId"], silence["until"] - silence["from"]) == (r"door\[1]", 4 * HOUR)

    tab_to(page, "End silence")
    page.keyboard.press("Enter")
    expect(page.locator("#silences")).to_be_empty()


def test_the_incidents_page_has_past_ones_too(page, site):
    page.goto(f"{site.url}incidents")
    expect(page.locator(".incident")).to_have_count(5)
    page.get_by_label("Status").select_option("Past")
    expect(page.locator(".incident a")).to_have_text(["mended"])


def test_the_topology_page_draws_the_graph_with_its_figures(page, site):
    components = page.request.get(f"{site.url}api/topology").json()["components"]
    page.goto(f"{site.url}topology")
    expect(page.locator(".node")).to_have_count(len(components))
    edges = {(source["from"], component["id"]) for component in components for source in component["inputs"]}
    expect(page.locator("#edges path")).to_have_count(len(edges))
    expect(page.locator(".node.spout dt")).to_have_text(["Rate", "Latency", "Failed", "Lag"])
    site.produce([Reading("shelf-000", now() + step, 20.0, location="Warehouse") for step in range(50)])
    expect(page.locator(".node", has_text="validate")).to_contain_text(re.compile(r"Rate[1-9][\d.]*/s"))


def test_a_report_is_downloaded_printed_or_refused_in_the_form(page, site):
    page.goto(device_page(site, "mended"))
    page.locator("main").get_by_role("link", name="Report").click()
    page.get_by_label("Format").select_option("CSV of excursions")
    with page.expect_download() as download:
        page.get_by_role("button", name="Make report").click()
    rows = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert [row["deviceId"] for row in rows] == ["mended"]

    page.get_by_label("Format").select_option("Printable page")
    page.get_by_label("Time zone").fill("Mars/Olympus")
    page.keyboard.press("Enter")
    expect(page.locator("#report .error")).to_contain_text("Mars/Olympus")
    page.get_by_label("Time zone").fill("Europe/Berlin")
    page.keyboard.press("Enter")
    page.wait_for_url("**/api/reports?*")
    expect(page.locator("body")).to_contain_text("Europe/Berlin")


def test_every_page_fits_a_phone_keeps_markup_as_text_and_stays_at_home(page, site):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.on("websocket", lambda socket: requested.append(socket.url.replace("ws", "http", 1)))
    page.set_viewport_size(PHONE)
    for url, text in (
        (site.url, f"<b>{MARKUP}"),
        (f"{site.url}incidents", f"<b>{MARKUP}"),
        (device_page(site, MARKUP), "From 36.0"),
        (f"{site.url}topology", "publish-alerts"),
        (f"{site.url}report", "Make report"),
    ):
        page.goto(url)
        expect(page.locator("main")).to_contain_text(text)
        assert page.locator("main img, main b").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], url
    assert f"{site.url}chart.min.js" in requested
    assert [url for url in requested if not url.startswith(site.url)] == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_enough_contrast(page, site, scheme):
    page.emulate_media(color_scheme=scheme)
    page.goto(site.url)
    expect(page.locator(".tile")).to_have_count(100)
    pairs = page.evaluate(
        """() => {
            const fill = element => getComputedStyle(element).backgroundColor;
            const behind = one => fill(one).startsWith('rgba') ? behind(one.parentElement) : fill(one);
            const elements = [...document.querySelectorAll('body *')];
            return elements.map(one => [getComputedStyle(one).color, behind(one)]);
        }"""
    )

    def luminance(colour):
        channels = (int(value) / 255 for value in re.findall(r"\d+", colour)[:3])
        linear = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True)) + 0.05

    for pair in set(map(tuple, pairs)):
        darker, lighter = sorted(map(luminance, pair))
        assert lighter / darker >= 4.5, pair


def test_a_page_of_another_origin_can_neither_read_nor_act(page, site, other_site):
    page.goto(other_site)
    outcomes = page.evaluate(
        """async url => {
            const body = JSON.stringify({deviceId: 'frozen', by: 'another site'});
            const json = {'Content-Type': 'application/json'};
            const tried = await Promise.allSettled([
                fetch(`${url}api/devices`),
                fetch(`${url}api/acknowledgements`, {method: 'POST', headers: json, body}),
                new Promise((onopen, onerror) =>
                    Object.assign(new WebSocket(`${url.replace('http', 'ws')}api/live`), {onopen, onerror})),
            ]);
            const unasked = {method: 'POST', mode: 'no-cors', body};
            await fetch(`${url}api/acknowledgements`, unasked).catch(() => {});
            return tried.map(outcome => outcome.status);
        }""",
        site.url,
    )
    assert outcomes == ["rejected"] * 3
    (incident,) = page.request.get(f"{site.url}api/incidents?deviceId=frozen").json()["incidents"]
    assert incident["acknowledgedBy"] is None


def test_a_token_to_read_explains_the_actions_and_one_to_act_allows_them(page, calm_site):
    log_in(page, device_page(calm_site, "fridge"), READ_TOKEN)
    expect(page.locator("#session")).to_contain_text("Read only")
    page.get_by_role("button", name="Silence").click()
    expect(page.get_by_role("dialog")).to_contain_text("may only read")
    page.keyboard.type("wrong\n")
    expect(page.locator("#login .error")).not_to_be_empty()
    page.get_by_label("Token").fill(ACT_TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#session")).to_have_text("Log out")
    page.get_by_role("button", name="Silence").click()
    expect(page.get_by_role("dialog")).to_contain_text("Silence notifications")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Log out").click()
    expect(page.locator("#main")).to_have_count(0)


def expect_stale(page, reason):
    expect(page.locator("#stale")).to_contain_text(re.compile(f"This data is stale.*({reason})"))
    expect(page.locator("h1")).to_contain_text("The present state is unknown")
    expect(page).to_have_title(re.compile(r"^\(stale\)"))


def expect_all_well(page):
    expect(page.locator("h1")).to_contain_text("All is well")
    expect(page.locator("#stale")).to_be_empty()


def test_all_is_never_well_without_a_connection(page, calm_site):
    with Proxy() as proxy:
        proxy.target_port = int(calm_site.url.split(":")[-1].strip("/"))
        log_in(page, f"http://127.0.0.1:{proxy.port}/", READ_TOKEN)
        expect_all_well(page)
        with proxy.black_hole():
            # As if the computer had slept for a minute.
            page.evaluate("() => { const clock = Date.now; Date.now = () => clock() + 60000; }")
            expect_stale(page, "cannot be reached")
        expect_all_well(page)
        with proxy.resetting():
            expect_stale(page, "cannot be reached")
        expect_all_well(page)


def test_all_is_never_well_while_the_topology_is_inactive(page, calm_site):
    log_in(page, calm_site.url, READ_TOKEN)
    expect_all_well(page)
    calm_site.run("deactivate", calm_site.topology)
    try:
        expect_stale(page, "inactive|deactivated")
    finally:
        calm_site.run("activate", calm_site.topology)
    expect_all_well(page)
