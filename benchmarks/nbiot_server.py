"""A real NB-IoT server process against 1,000 devices on loopback: its CPU time and its memory.

    python benchmarks/nbiot_server.py [ROUNDS]

Each device has a socket and a pre-shared key of its own. In each round all start a hybrid
handshake at once: full, then cached, then resumed. The default of 20 rounds fills the server's
table of finished handshakes, after which its memory must stop growing. Linux only.
"""

import asyncio
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from pqrig import nbiot
from pqrig.nbiot import folders
from pqrig.net.udp import open_udp
from pqrig.protocols.endpoint import Failed
from pqrig.protocols.nbiot.device import Device
from pqrig.protocols.nbiot.events import Connected, Flow
from pqrig.protocols.nbiot.memory import Flash, provision
from pqrig.protocols.nbiot.server import MAX_SESSIONS
from pqrig.protocols.nbiot.settings import SUITES, Authentication, Settings

DEVICES = 1000
GROWTH_MB = 64
SETTINGS = Settings(suite=SUITES["hybrid"], authentication=Authentication.PSK)


def enrol_all(folder):
    trust, made = folders.read_trust(folder), []
    with closing(folders.open_database(folder)) as database:
        for number in range(DEVICES):
            flash, enrolment = Flash(), database.enrol(f"meter-{number}")
            provision(flash, enrolment.handle, enrolment.psk, time.time_ns())
            made.append(Device(SETTINGS, flash, trust))
    return made


def memory_mb(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


def cpu_s(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


async def run_rounds(devices, address, pid, rounds):
    """Whether every handshake took the flow that was asked for, and the memory after each round."""
    events, resident_mb, is_complete = asyncio.Queue(), [], True

    def note(event):
        if isinstance(event, Connected | Failed):
            events.put_nowait(event.flow if isinstance(event, Connected) else str(event.error))

    drivers = [await open_udp(device, note, remote=address) for device in devices]
    print("round  flow     completed  wall s  server CPU ms each  resident MB")
    for number, flow in enumerate([Flow.FULL, Flow.CACHED, *[Flow.RESUMED] * rounds][:rounds], 1):
        started_s, used_s = time.perf_counter(), cpu_s(pid)
        for device, driver in zip(devices, drivers, strict=True):
            device.connect(driver.now_ns(), flow)
            driver.pump()
        ends = Counter([await events.get() for _ in devices])
        wall_s = time.perf_counter() - started_s
        resident_mb.append(memory_mb(pid, "VmRSS"))
        is_complete &= ends[flow] == DEVICES
        print(
            f"{number:5}  {flow.value:8} {ends.pop(flow, 0):9} {wall_s:7.1f}"
            f" {(cpu_s(pid) - used_s) / DEVICES * 1e3:19.2f} {resident_mb[-1]:12.1f}",
            *ends,
        )
    for driver in drivers:
        driver.close()
    return is_complete, resident_mb


def judge(what, value_mb, limit_mb):
    is_met = value_mb <= limit_mb
    print(f"{what}: {value_mb:.1f} MB, target at most {limit_mb}: {'met' if is_met else 'MISSED'}")
    return is_met


def main(rounds=20):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(max(soft, 2 * DEVICES), hard), hard))
    with tempfile.TemporaryDirectory() as name, Path(name, "log").open("w") as log:
        folder = nbiot.init(Path(name, "lab"))
        devices = enrol_all(folder)
        command = [sys.executable, "-m", "pqrig", "nbiot", "server", folder, "--port", "0"]
        with subprocess.Popen(command, stderr=log) as server:
            try:
                while not (port := re.search(r"on \S+:(\d+) ", Path(log.name).read_text())):
                    if server.poll() is not None:
                        sys.exit(Path(log.name).read_text())
                    time.sleep(0.05)
                idle_mb, address = memory_mb(server.pid, "VmRSS"), ("127.0.0.1", int(port[1]))
                is_met, resident_mb = asyncio.run(run_rounds(devices, address, server.pid, rounds))
                peak_mb = memory_mb(server.pid, "VmHWM")
            finally:
                server.terminate()
    print(f"every handshake completed: {'met' if is_met else 'MISSED'}")
    is_met &= judge(f"peak above the idle {idle_mb:.1f} MB", peak_mb - idle_mb, GROWTH_MB)
    if len(settled := resident_mb[MAX_SESSIONS // DEVICES + 1 :]) > 1:
        is_met &= judge("growth once the tables are full", settled[-1] - settled[0], 1)
    return is_met


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
