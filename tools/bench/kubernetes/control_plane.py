"""etcd, an API server and its controllers, with Moorage's own manifests applied. There is no kubelet."""

import json
import secrets
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import httpx

PROGRAMS = "etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl"
MANIFESTS = Path(__file__).resolve().parents[3] / "deploy" / "kubernetes"
NAMESPACE = "moorage-jobs"
PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"

_START_SECONDS = 120


class ControlPlane:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.admin_config, self.executor_config = folder / "admin.kubeconfig", folder / "executor.kubeconfig"
        self._store_port, self._peer_port, self._port = _free_ports(3)
        self.url = f"https://127.0.0.1:{self._port}"
        self._token = secrets.token_hex(16)
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            undo.push(self)
            self._start_up()
            undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        for program in list(self._running):
            self.kill(program)

    def start_api_server(self) -> None:
        key = self.folder / "key.pem"
        self._start(
            "kube-apiserver",
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", f"--secure-port={self._port}"),
            *(f"--tls-cert-file={self.folder}/cert.pem", f"--tls-private-key-file={key}"),
            *(f"--etcd-servers=http://127.0.0.1:{self._store_port}", "--service-cluster-ip-range=10.96.0.0/24"),
            *(f"--token-auth-file={self.folder}/tokens.csv", "--authorization-mode=RBAC"),
            *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
            *("--service-account-issuer=https://127.0.0.1", "--endpoint-reconciler-type=none"),
            "--kubelet-preferred-address-types=InternalIP",
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        )
        deadline = time.monotonic() + _START_SECONDS
        while self._running["kube-apiserver"].poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if self.admin.get("/readyz").is_success:
                    return
            time.sleep(0.2)
        raise RuntimeError(f"the API server did not start:\n{(self.folder / 'kube-apiserver.log').read_text()[-2000:]}")

    def start_controllers(self, *names: str) -> None:
        options = f"--kubeconfig={self.admin_config}", "--leader-elect=false", "--secure-port=0"
        self._start("kube-controller-manager", *options, f"--controllers={','.join(names)}")

    def kill(self, program: str) -> None:
        process = self._running.pop(program)
        process.kill()
        process.wait()

    def kubectl(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = ["kubectl", f"--kubeconfig={self.admin_config}", f"--cache-dir={self.folder}/cache"]
        done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done

    def call(self, method: str, path: str, body: object = None) -> Any:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        response = self.admin.request(method, path, json=body, headers={"Content-Type": kind})
        if not response.is_success:
            raise RuntimeError(response.text)
        return response.json()

    def add_node(self, name: str, labels: dict[str, str] | None = None, **allocatable: object) -> None:
        status = {"allocatable": allocatable, "conditions": [{"type": "Ready", "status": "True"}]}
        self.call("POST", "/api/v1/nodes", {"metadata": {"name": name, "labels": labels}, "status": status})

    def give_the_executor_a_token(self) -> None:
        path = "/api/v1/namespaces/moorage/serviceaccounts/moorage-executor/token"
        self._write_config(self.executor_config, self.call("POST", path, {"spec": {}})["status"]["token"])

    def _start_up(self) -> None:
        folder = self.folder
        certificate = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -days 2 -subj /CN=test"
        command = ["openssl", *certificate.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        (folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        self._write_config(self.admin_config, self._token)
        trusting = ssl.create_default_context(cafile=folder / "cert.pem")
        headers = {"Authorization": f"Bearer {self._token}"}
        self.admin = httpx.Client(base_url=self.url, verify=trusting, headers=headers, timeout=60, trust_env=False)
        store, peer = (f"http://127.0.0.1:{port}" for port in (self._store_port, self._peer_port))
        self._start(
            "etcd",
            *(f"--data-dir={folder}/etcd", f"--listen-client-urls={store}", f"--advertise-client-urls={store}"),
            *(
                f"--listen-peer-urls={peer}",
                f"--initial-advertise-peer-urls={peer}",
                f"--initial-cluster=default={peer}",
            ),
        )
        self.start_api_server()
        self.kubectl("apply", "-k", MANIFESTS)
        self.give_the_executor_a_token()

    def _start(self, program: str, *arguments: str) -> None:
        with (self.folder / f"{program}.log").open("ab") as log:
            self._running[program] = subprocess.Popen([program, *arguments], stdout=log, stderr=log, cwd=self.folder)

    def _write_config(self, path: Path, token: str) -> None:
        cluster = {"server": self.url, "certificate-authority": str(self.folder / "cert.pem")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "it", "user": {"token": token}}],
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "current-context": "it",
        }
        path.with_suffix(".new").write_text(json.dumps(config))
        path.with_suffix(".new").replace(path)


def _free_ports(number: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(number)]
