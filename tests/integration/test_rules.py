"""Alert and average rules on cases small enough to work out by hand."""

from harness.reading import DAY, HOUR, MINUTE, PAST, Reading, now

FIRST_HOUR = PAST // HOUR


def series(*points, device="a"):
    """Readings from (minute, temperature) pairs."""
    return [Reading(device, PAST + round(minute * MINUTE), float(value)) for minute, value in points]


def story(outputs):
    return [((a["triggeredAt"] - PAST) / MINUTE, a["status"], a["severity"]) for a in outputs.limit_alerts]


def test_an_alert_in_full(sleet):
    (alert,) = sleet.replay([Reading("dock:7", PAST, 38.2, location="Warehouse A - Zone 1")]).limit_alerts
    expected = {
        "alertId": f"TEMP_dock:7_{PAST}",
        "incidentId": f"TEMP_dock:7_{PAST}",
        "type": "HIGH_TEMPERATURE",
        "status": "FIRING",
        "deviceId": "dock:7",
        "temperature": 38.2,
        "threshold": 35,
        "location": "Warehouse A - Zone 1",
        "triggeredAt": PAST,
        "severity": "MEDIUM",
        "late": False,
        "message": "Temperature 38.2°C exceeds threshold 35.0°C at Warehouse A - Zone 1",
    }
    assert {name: alert[name] for name in expected} == expected


def test_an_incident_escalates_repeats_after_the_cooldown_and_resolves(sleet):
    outputs = sleet.replay(
        series((0, 35), (1, 40), (2, 45), (3, 45.1), (4, 50), (8, 36), (8.5, 36), (9, 35), (10, 20), (11, 36))
    )
    assert story(outputs) == [
        (1, "FIRING", "MEDIUM"),
        (2, "FIRING", "HIGH"),
        (3, "FIRING", "CRITICAL"),
        (8.5, "FIRING", "MEDIUM"),
        (9, "RESOLVED", "MEDIUM"),
        (11, "FIRING", "MEDIUM"),
    ]
    incidents = [alert["incidentId"] for alert in outputs.limit_alerts]
    assert incidents == [f"TEMP_a_{PAST + MINUTE}"] * 5 + [f"TEMP_a_{PAST + 11 * MINUTE}"]


def test_late_readings_fire_alone_and_never_resolve(sleet):
    outputs = sleet.replay(series((60, 36), (62, 36), (61, 20), (58, 36), (10, 36), (12, 36), (13, 41)))
    assert story(outputs) == [(60, "FIRING", "MEDIUM"), (10, "FIRING", "MEDIUM"), (13, "FIRING", "HIGH")]
    assert [alert["late"] for alert in outputs.limit_alerts] == [False, True, True]
    assert all(alert["incidentId"] == alert["alertId"] for alert in outputs.limit_alerts)


def test_a_freezers_maximum_is_below_zero(sleet):
    hour = sleet.replay(series((0, -28), (1, -24), (2, -25))).hours["a", FIRST_HOUR]
    assert (hour["min"], hour["max"], hour["average"]) == (-28, -24, -77 / 3)


def test_ids_that_look_like_parts_of_a_key_stay_apart(sleet):
    ids = ["a", "a:", "a:b", f"a:{FIRST_HOUR}", ":", "{a}", "a b", 'a"\\']
    outputs = sleet.replay(Reading(device, PAST, float(number)) for number, device in enumerate(ids))
    assert {key: (hour["count"], hour["max"]) for key, hour in outputs.hours.items()} == {
        (device, FIRST_HOUR): (1, number) for number, device in enumerate(ids)
    }


def test_the_unit_decides_whether_to_alert(sleet):
    outputs = sleet.replay(
        [Reading("mild", PAST, 70, "Fahrenheit"), Reading("hot", PAST, 98.6, "Fahrenheit")]
    )
    assert [(a["deviceId"], a["temperature"]) for a in outputs.limit_alerts] == [("hot", 37)]


def test_a_huge_number_or_a_cut_emoji_loses_no_alert(sleet):
    extras = ['"iccid":89014103211118510720', '"gain":1e999', r'"note":"cut \ud83d"']
    extras += ['"deviceId":89014103211118510720', '"temperature":1e999']
    lines = [f'{{"deviceId":{n},"temperature":40,"timestamp":{PAST},{x}}}' for n, x in enumerate(extras)]
    outputs = sleet.replay(lines)
    assert sorted(a["deviceId"] for a in outputs.limit_alerts) == ["0", "1", "2", "89014103211118510720"]
    assert outputs.reject_reasons == ["malformed"]


def test_averages_go_out_every_tenth_reading_and_when_the_hour_closes(sleet):
    outputs = sleet.replay(series(*((minute, 20) for minute in range(23)), (60, 20), (61, 20), (120, 20)))
    published = [(a["hourBucket"] - FIRST_HOUR, a["count"], a["final"]) for a in outputs.averages]
    assert published[:4] == [(0, 10, False), (0, 20, False), (0, 23, True), (1, 2, True)]
    assert outputs.hours["a", FIRST_HOUR + 2]["count"] == 1


def test_a_late_reading_corrects_its_closed_hour(sleet):
    hour = sleet.replay(series((0, 10), (60, 30), (120, 30), (30, 20))).hours["a", FIRST_HOUR]
    assert (hour["count"], hour["average"], hour["final"]) == (2, 15, True)


def test_only_an_immediate_repeat_is_dropped(sleet):
    hour = sleet.replay(series((0, 10), (0, 10), (0, 11), (1, 11), (0, 10))).hours["a", FIRST_HOUR]
    assert hour["count"] == 4


def test_history_ends_720_hours_before_the_newest_but_alerts_do_not(sleet):
    outputs = sleet.replay(
        [Reading("a", PAST + 30 * DAY, 20), Reading("a", PAST, 20), Reading("a", PAST - 1, 50)]
    )
    assert outputs.hours.keys() == {("a", FIRST_HOUR), ("a", FIRST_HOUR + 720)}
    assert outputs.reject_reasons == ["too_late"]
    assert [(a["triggeredAt"], a["late"]) for a in outputs.limit_alerts] == [(PAST - 1, True)]


def test_one_bad_clock_leaves_other_devices_alone(sleet):
    bad_clocks = [Reading("ahead", now(), 20), Reading("far", now() + 400 * DAY, 20), Reading("reset", 1, 20)]
    outputs = sleet.replay([*series((0, 10)), *bad_clocks, *series((1, 40))])
    assert [a["count"] for a in outputs.averages if a["deviceId"] == "a"] == [2]
    assert [(a["deviceId"], a["late"]) for a in outputs.limit_alerts] == [("a", False)]
    assert outputs.reject_reasons == ["future_timestamp"]
