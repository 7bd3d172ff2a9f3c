"""Kafka with TLS, SASL and ACLs. It is all one test, so that one broker serves it on whichever worker."""

import os
import re
from contextlib import ExitStack

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)

from harness.certificates import Authority
from harness.deployment import Deployment
from harness.exact import assert_exact
from harness.fleet import fleet
from harness.group import await_empty_group, status
from harness.mocks import SendGridMock
from harness.ports import reserve_port
from harness.reading import Reading, now
from harness.records import ALERTS
from harness.rights import kafka_rules
from harness.stack import private_stack
from harness.waiting import wait_until

PASSWORD = "hunter2 #=${x}"
# Kafka 4 refuses SCRAM from librdkafka before 2.6.1, which is what Debian 12 has.
KAFKA_VERSION = os.environ.get("SLEET_STACK_KAFKA", "3.9.1")
PROTOCOLS = ("SSL", "SASL_SSL", "SASL_PLAINTEXT")

# The harness comes in through the plain listener, as ANONYMOUS.
BROKER = """
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
ssl.keystore.type=PEM
ssl.keystore.location={certificate}
ssl.truststore.type=PEM
ssl.truststore.location={authority}
ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
"""
LOGINS = {
    "plain": 'plain.PlainLoginModule required user_sleet="hunter2-plain";',
    "scram-sha-256": "scram.ScramLoginModule required;",
    "scram-sha-512": "scram.ScramLoginModule required;",
}


class Site(Deployment):
    def way_in(self, protocol, mechanism="SCRAM-SHA-512", password=PASSWORD, host="127.0.0.1", **ssl):
        """The environment for one way to log in."""
        directory = self.directory / f"login-{len([*self.directory.glob('login-*')])}"
        directory.mkdir()
        lines = [f"security.protocol={protocol}", "broker.address.family=v4"]
        if "SASL" in protocol:
            lines += [f"sasl.mechanism={mechanism}", "sasl.username=sleet", "sasl.password=${KAFKA_PASSWORD}"]
        if "SSL" in protocol:
            lines += [
                f"ssl.{name}.location={path}" for name, path in ({"ca": self.authority.file} | ssl).items()
            ]
        (directory / "kafka.properties").write_text("\n".join(lines))
        (directory / "password").write_text(password + "\n")
        return {
            "SLEET_BROKERS": f"{host}:{self.ports[protocol]}",
            "SLEET_KAFKA_CONFIG": str(directory / "kafka.properties"),
            "KAFKA_PASSWORD_FILE": str(directory / "password"),
        }

    def allow(self, rules):
        for binding in (binding_of(*rule) for rule in rules):
            self.kafka.admin.create_acls([binding])[binding].result()
            wait_until(lambda each=binding: each in self.acls(), "the ACL to hold")

    def acls(self):
        everything = AclBindingFilter("ANY", None, "ANY", None, None, "ANY", "ANY")
        return self.kafka.admin.describe_acls(everything).result()


def binding_of(kind, resource, operation):
    kind, operation = (re.sub(r"\B([A-Z])", r"_\1", word).upper() for word in (kind, operation))
    pattern = "PREFIXED" if resource.endswith("*") else "LITERAL"
    return AclBinding(kind, resource.rstrip("*"), pattern, "User:sleet", "*", operation, "ALLOW")


@pytest.fixture
def site(tmp_path):
    authority = Authority(tmp_path / "authority")
    text = BROKER.format(certificate=authority.issue("broker"), authority=authority.file)
    for listener in ("sasl_ssl", "sasl_plaintext"):
        for mechanism, login in LOGINS.items():
            name = f"listener.name.{listener}.{mechanism}.sasl.jaas.config"
            text += f"{name}=org.apache.kafka.common.security.{login}\n"
    (tmp_path / "broker.properties").write_text(text)

    with ExitStack() as cleanup:
        ports = {protocol: reserve_port(cleanup) for protocol in PROTOCOLS}
        settings = {
            "SLEET_STACK_KAFKA": KAFKA_VERSION,
            "SLEET_STACK_LISTENERS": " ".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items()),
            "SLEET_STACK_PROPERTIES": str(tmp_path / "broker.properties"),
        }
        stack = cleanup.enter_context(private_stack(tmp_path / "stack", settings))
        site = cleanup.enter_context(Site(stack, tmp_path / "site"))
        site.authority, site.ports = authority, ports
        for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
            user = UserScramCredentialUpsertion(
                "sleet", ScramCredentialInfo(mechanism, 4096), PASSWORD.encode()
            )
            site.kafka.admin.alter_user_scram_credentials([user])["sleet"].result()
        yield site


def test_kafka_behind_tls_sasl_and_the_listed_acls(site, tmp_path):
    site.init(partitions=2)
    site.allow(kafka_rules(site.group))
    stranger = Authority(tmp_path / "stranger")
    refusals = [
        (site.spawn(*command, env=env), cause)
        for command, env, cause in [
            (
                ("run", site.topology),
                site.way_in("SASL_SSL", password="hunter2-wrong"),
                "SASL authentication error",
            ),
            (("status", site.topology), site.way_in("SASL_SSL", "PLAIN"), "Invalid username or password"),
            (("tail", site.input), site.way_in("SASL_SSL", ca=stranger.file), "certificate verify failed"),
            (("init", site.topology), site.way_in("SASL_SSL", host="localhost"), "certificate verify failed"),
            (("run", site.topology), site.way_in("SSL"), "alert.* certificate"),
        ]
    ]
    run_with_the_listed_rights(site)
    log_in_every_way(site)
    create_topics_with_the_listed_rights(site)
    for process, cause in refusals:
        process.wait(2)
        assert re.search(f"Kafka at .*{cause}", process.log), process.log
    assert not [process for process in site.processes if "hunter2" in process.log + process.stdout]


def run_with_the_listed_rights(site):
    before = len(site.processes)
    readings = [*fleet(74, devices=8, each=60), Reading("vaccines", now(), 60)]
    site.produce(readings, "librdkafka")
    site.env |= site.way_in("SASL_SSL")
    with SendGridMock() as email:
        site.override_topology({"notify": {"policy": {"group_window": 0}}})
        site.run_until_end(email.env())
        assert [message for message in email.accepted if "vaccines" in message.text]
    assert_exact(site, readings, "librdkafka")
    assert status(site)
    await_empty_group(site)
    site.run("reset", site.topology, "--to", "earliest", "--yes")
    for process in site.processes[before:]:
        assert "authoriz" not in process.log.lower(), process.log


def log_in_every_way(site):
    site.allow([("Group", "sleet-tail", "Describe")])
    client = site.authority.issue("sleet")
    for env in (
        site.way_in("SASL_SSL", "PLAIN", "hunter2-plain"),
        site.way_in("SASL_PLAINTEXT", "SCRAM-SHA-256"),
        site.way_in("SSL", certificate=client, key=client),
    ):
        assert (
            "vaccines" in site.run("tail", site.topic(ALERTS), "--since", "1h", "--until-end", env=env).stdout
        )


def create_topics_with_the_listed_rights(site):
    name, env = f"new-{site.group}", {"SLEET_PREFIX": f"new-{site.prefix}"}
    assert "authorization failed" in site.run("init", site.topology, env=env, status=1).log
    site.allow(
        [
            *kafka_rules(name),
            ("Topic", f"{name}-*", "Create"),
            ("Topic", f"{name}-readings", "DescribeConfigs"),
        ]
    )
    assert "authoriz" not in site.run("init", site.topology, env=env).log
    assert len(site.kafka.partition_counts(name)) == 5
