"""A real broker with a listener of each kind, users, and the ACLs that docs/security.md lists."""

import re
import secrets
import socket
from contextlib import ExitStack

import trustme
from confluent_kafka import admin
from cryptography.hazmat.primitives import serialization

from tests.log.outside import Outsider
from tests.running import ROOT
from tests.waiting import wait_until

ROLES = ("scheduler", "executor", "kubernetes", "producer", "reader", "operator", "gateway")
LISTENERS = {"TLS": "SSL", "MUTUAL": "SSL", "LOGIN": "SASL_SSL", "BARE": "SASL_PLAINTEXT"}
SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required;"

# Whoever proves no name is the administrator, so that the test can set the broker up through its plain listener.
SETTINGS = """\
listeners={listeners}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,{protocols}
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
ssl.keystore.type=PEM
ssl.keystore.location={folder}/broker.pem
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
ssl.principal.mapping.rules=RULE:^.*CN=([a-z]+).*$/$1/,DEFAULT
listener.name.mutual.ssl.client.auth=required
listener.name.login.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
listener.name.login.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required {users};
listener.name.login.scram-sha-256.sasl.jaas.config={scram}
listener.name.login.scram-sha-512.sasl.jaas.config={scram}
listener.name.bare.sasl.enabled.mechanisms=SCRAM-SHA-512
listener.name.bare.scram-sha-512.sasl.jaas.config={scram}
"""


def documented_acls():
    """(role, operation, resource, name)"""
    text = (ROOT / "docs" / "security.md").read_text()
    rows = re.findall(r"^\| (\w+) \| (\w+) \| (topic|group|transactional id) \| (.+) \|$", text, re.MULTILINE)
    return [(*row, name) for *row, names in rows for name in re.findall(r"`([\w-]+)`", names)]


class SecuredBroker:
    def __init__(self, folder):
        self.folder = folder
        self.passwords = {role: secrets.token_hex(12) for role in ROLES}
        self.authority = trustme.CA()
        self.authority.cert_pem.write_to_path(folder / "ca.pem")
        self.trust = {"MOORAGE_TLS_CA_FILE": str(folder / "ca.pem")}
        _write_key_store(self.authority.issue_cert("127.0.0.1"), folder / "broker.pem")
        with ExitStack() as held:
            probes = {name: held.enter_context(socket.create_server(("127.0.0.1", 0))) for name in LISTENERS}
            self.ports = {name: probe.getsockname()[1] for name, probe in probes.items()}
        self.settings = folder / "secured.properties"
        self.settings.write_text(
            SETTINGS.format(
                listeners=",".join(f"{name}://127.0.0.1:{port}" for name, port in self.ports.items()),
                protocols=",".join(f"{name}:{protocol}" for name, protocol in LISTENERS.items()),
                users=" ".join(f'user_{role}="{password}"' for role, password in self.passwords.items()),
                folder=folder,
                scram=SCRAM,
            )
        )

    def set_up(self, plain_address):
        self.address = plain_address.removeprefix("kafka://")
        self.outsider = Outsider(plain_address)
        for mechanism in admin.ScramMechanism.SCRAM_SHA_256, admin.ScramMechanism.SCRAM_SHA_512:
            how = admin.ScramCredentialInfo(mechanism, 4096)
            users = [admin.UserScramCredentialUpsertion(role, how, self.passwords[role].encode()) for role in ROLES]
            for done in self.outsider.admin.alter_user_scram_credentials(users).values():
                done.result(30)

    def allow(self, cluster, acls):
        bindings = [_binding(cluster, *acl) for acl in acls]
        for done in self.outsider.admin.create_acls(bindings).values():
            done.result(30)
        everything = admin.AclBindingFilter(
            admin.ResourceType.ANY, None, admin.ResourcePatternType.ANY, None, None, admin.AclOperation.ANY,
            admin.AclPermissionType.ANY,
        )  # fmt: skip
        wait_until(lambda: set(bindings) <= set(self.outsider.admin.describe_acls(everything).result(30)), "the ACLs")

    def at(self, listener):
        return {"MOORAGE_LOG": f"kafka://127.0.0.1:{self.ports[listener]}"}

    def login(self, role, mechanism=""):
        password = {"MOORAGE_SASL_PASSWORD": self.passwords[role], "MOORAGE_SASL_MECHANISM": mechanism}
        return self.at("LOGIN") | self.trust | {"MOORAGE_SASL_USERNAME": role} | password

    def certified(self, role, authority=None):
        issued = (authority or self.authority).issue_cert(f"{role}.invalid", common_name=role)
        stem = self.folder / secrets.token_hex(4)
        issued.cert_chain_pems[0].write_to_path(f"{stem}.pem")
        issued.private_key_pem.write_to_path(f"{stem}.key")
        files = {"MOORAGE_TLS_CERT_FILE": f"{stem}.pem", "MOORAGE_TLS_KEY_FILE": f"{stem}.key"}
        return self.at("MUTUAL") | self.trust | files


def pkcs8(key, password=None):
    """The one form of a key that Kafka reads."""
    encryption = serialization.BestAvailableEncryption(password) if password else serialization.NoEncryption()
    loaded = serialization.load_pem_private_key(key, None)
    return loaded.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)


def _write_key_store(issued, path):
    path.write_bytes(pkcs8(issued.private_key_pem.bytes()) + issued.cert_chain_pems[0].bytes())


def _binding(cluster, role, operation, resource, name):
    return admin.AclBinding(
        admin.ResourceType[resource.upper().replace(" ", "_")],
        f"{cluster}.{name}",
        admin.ResourcePatternType.LITERAL,
        f"User:{role}",
        "*",
        admin.AclOperation[operation.replace("Configs", "_Configs").upper()],
        admin.AclPermissionType.ALLOW,
    )
