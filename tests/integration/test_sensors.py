"""Silent and faulty sensors, and changing rules, on real servers."""

from dataclasses import replace

import yaml

from harness.exact import REBUILT, published
from harness.fleet import fleet
from harness.group import quicken
from harness.model import predict_faults
from harness.reading import PAST, Reading, now
from harness.stored import flush

OFFLINE, BACK = ("SENSOR_OFFLINE", "FIRING"), ("SENSOR_OFFLINE", "RESOLVED")


def news(deployment, device):
    alerts = [record.json() for record in published(deployment)[0] if REBUILT not in record.headers]
    return [(alert["type"], alert["status"]) for alert in alerts if alert["deviceId"] == device]


def test_silence_is_reported_once_through_a_crash_and_a_rebuild(deployment):
    def await_offline(device):
        deployment.produce([Reading(device, now(), 20.0)])
        replica.wait_until(lambda: news(deployment, device), f"{device} to be reported offline")

    deployment.use_rules("defaults: {offline_after: 1s}\nsensors: [absent]\n")
    quicken(deployment)
    deployment.init(partitions=1)
    replica = deployment.start()
    await_offline("dead")
    deployment.produce([Reading("dying", now(), 20.0)])
    deployment.wait_committed(replica)
    replica.kill()
    replica = deployment.start()
    replica.wait_until(lambda: news(deployment, "dying"), "a death to be noticed after the restart")

    flush(deployment)
    # The rebuild takes in the other sensors before this one, so their timers are due no later.
    await_offline("witness")
    assert "the rebuild is complete" in replica.log
    assert [news(deployment, device) for device in ("absent", "dead", "dying")] == [[OFFLINE]] * 3

    deployment.produce([Reading("dead", now(), 20.0)])
    replica.wait_until(lambda: news(deployment, "dead")[:2] == [OFFLINE, BACK], "the resolution")


def test_rules_reload_as_a_config_map_changes_and_a_bad_file_is_refused(deployment):
    def publish(version, text):
        (deployment.directory / version).mkdir()
        (deployment.directory / version / "rules.yaml").write_text(text)
        (deployment.directory / "..next").symlink_to(version)
        (deployment.directory / "..next").replace(deployment.directory / "..data")

    def await_story(second, celsius, *story):
        deployment.produce([Reading("a", PAST + second * 1000, celsius)], "librdkafka")
        replica.wait_until(lambda: news(deployment, "a") == [*story], str(story))

    publish("1", "defaults: {high: 8}\n")
    (deployment.directory / "rules.yaml").symlink_to("..data/rules.yaml")
    deployment.env["SLEET_RULES"] = str(deployment.directory / "rules.yaml")
    quicken(deployment)
    deployment.init(partitions=2)
    replica = deployment.start()
    story = [("HIGH_TEMPERATURE", "FIRING")]
    await_story(0, 9.0, *story)

    publish("2", "defaults:\n  hihg: 130\n")
    replica.wait_for_log(r"old rules stay: .*rules.yaml:2: ")
    assert replica.metrics().total("sleet_rules_refused") == 1
    story += [("SENSOR_FAULT", "FIRING")]
    await_story(1, 120.0, *story)

    publish("3", "defaults: {high: 130}\n")
    replica.wait_for_log("reloaded the alert rules")
    replica.wait_for_log("reloaded the valid ranges")
    await_story(2, 120.0, *story, ("SENSOR_FAULT", "RESOLVED"), ("HIGH_TEMPERATURE", "RESOLVED"))
    assert replica.log.count("rules stay") == 1
    assert replica.metrics().total("sleet_rules_refused") == 0


def test_faults_agree_with_the_model(sleet):
    readings = fleet(61, devices=1, each=3000)
    readings += [replace(readings[-1], temperature=value, unit="Celsius") for value in (-127, 120, -127, 20)]
    faults = [alert for alert in sleet.replay(readings).alerts if alert["type"] == "SENSOR_FAULT"]
    assert [(alert["status"], alert["severity"]) for alert in faults] == [*predict_faults(readings)]
    assert (
        len({(alert["alertId"], alert["status"], alert["severity"]) for alert in faults}) == len(faults) > 20
    )


def test_a_topology_without_the_faults_input_raises_the_other_alerts(sleet):
    bolts = yaml.safe_load(sleet.topology.read_text())["bolts"]
    for bolt in bolts:
        bolt["inputs"] = [wire for wire in bolt["inputs"] if wire.get("stream") != "faults"]
    sleet.override_topology({"bolts": bolts})
    outputs = sleet.replay([Reading("a", PAST, 120.0), Reading("a", PAST + 1, 40.0)])
    assert [alert["type"] for alert in outputs.alerts] == ["HIGH_TEMPERATURE"]
    assert outputs.reject_reasons == ["out_of_range"]
