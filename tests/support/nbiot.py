"""An NB-IoT device and its server joined in memory, by a link that the test controls."""

import functools
import heapq
import itertools
import random
from collections import Counter

from pqrig.protocols.certificates import Role
from pqrig.protocols.endpoint import SECOND_NS, Dropped, Failed, Transmit
from pqrig.protocols.nbiot.database import Database
from pqrig.protocols.nbiot.device import Device
from pqrig.protocols.nbiot.events import Connected, Flow, Started
from pqrig.protocols.nbiot.memory import Flash, provision
from pqrig.protocols.nbiot.pki import Pki
from pqrig.protocols.nbiot.server import Server
from pqrig.protocols.nbiot.settings import SUITES, Settings, authentication_named
from pqrig.protocols.randomness import Randomness

START_NS = 1_800_000_000 * SECOND_NS
DAY_S = 86_400
IP_UDP_BYTES = 28
IMSI = "001010123456789"  # of the test network. As the device's name, it must never show.


@functools.cache
def pki(seed=0):
    """The hybrid's authorities, which serve all three suites."""
    made = Pki(SUITES["hybrid"], START_NS, randomness=Randomness(random.Random(seed).randbytes))
    made.server = made.issue("server", Role.SERVER)
    made.device = made.issue(IMSI, Role.DEVICE)
    return made


def only(kind, items):
    return [item for item in items if isinstance(item, kind)]


def perfect(datagram, is_uplink):
    """A link gives the (delay in seconds, bytes) of each copy that arrives."""
    return [(0.1, datagram)]


def changing(change):
    """A link that delivers `change(datagram)`, or nothing for None."""
    return lambda data, _: [] if (new := change(data)) is None else [(0.1, new)]


def flipped(data, position):
    changed = bytearray(data)
    changed[position] ^= 1
    return bytes(changed)


class Log:
    """All that both ends put out in one run."""

    def __init__(self):
        self.device, self.server = [], []
        self.seconds = 0

    @property
    def datagrams(self):
        return only(Transmit, self.device + self.server)

    @property
    def uplink(self):
        return [each.data for each in only(Transmit, self.device)]

    @property
    def downlink(self):
        return [each.data for each in only(Transmit, self.server)]

    @property
    def wire_bytes(self):
        return sum(len(each.data) + IP_UDP_BYTES for each in self.datagrams)

    @property
    def fields(self):
        return sum((Counter(each.fields) for each in self.datagrams), Counter())

    @property
    def outcome(self):
        """The device's flow or its reason for failing. It must have exactly one."""
        [end] = only((Connected, Failed), self.device)
        return end.flow if isinstance(end, Connected) else end.error.reason

    @property
    def complaint(self):
        return str(only(Failed, self.device)[0].error)

    @property
    def restarts(self):
        return sum(each.is_restart for each in only(Started, self.device))

    @property
    def opened(self):
        return only(Connected, self.server)

    @property
    def refused(self):
        return [each.reason for each in only(Dropped, self.server)]


class Cell:
    """The device is at `address`. Nothing moves until `run`."""

    def __init__(
        self, suite="hybrid", authentication="none", *, seed=1, flash=None, database=None, **options
    ):
        self.settings = Settings(
            suite=SUITES[suite], authentication=authentication_named(authentication), **options
        )
        self.pki, self.now_ns, self.address, self.server_skew_ns = pki(), START_NS, "ue", 0
        self.randomness = Randomness(random.Random(seed).randbytes)
        self.flash, self.database = flash or Flash(), database or Database()
        self.device_trust, self.server_trust = self.pki.trust(), self.pki.trust()
        if not self.flash.slots:
            self.enrolment = self.database.enrol(IMSI, self.randomness)
            provision(self.flash, self.enrolment.handle, self.enrolment.psk, START_NS)
        self.boot_server()
        self.boot_device()

    def boot_server(self, credentials=None, settings=None):
        self.server = Server(
            settings or self.settings,
            credentials or self.pki.server,
            self.database,
            trust=self.server_trust,
            randomness=self.randomness,
        )

    def boot_device(self, settings=None, **options):
        options = {"credentials": self.pki.device, "randomness": self.randomness, **options}
        self.device = Device(settings or self.settings, self.flash, self.device_trust, **options)

    def wait(self, seconds):
        self.now_ns += round(seconds * SECOND_NS)

    def shake(self, handshake=Flow.RESUMED, link=perfect):
        self.device.connect(self.now_ns, handshake)
        return self.run(link)

    def report(self, data=b"21.5 C", link=perfect):
        self.device.send(data, self.now_ns)
        return self.run(link)

    def to_server(self, datagrams, peer="stranger"):
        log = Log()
        for data in datagrams:
            self.server.receive(data, peer, self.now_ns)
        log.server += self.server.poll(self.now_ns)
        return log

    def run(self, link=perfect):
        """Until nothing is in the air and the device waits for nothing."""
        log = self.log = Log()
        air, order, start_ns = [], itertools.count(), self.now_ns
        for _ in range(20_000):
            for is_uplink, output in (
                (True, self.device.poll(self.now_ns)),
                (False, self.server.poll(self.now_ns + self.server_skew_ns)),
            ):
                (log.device if is_uplink else log.server).extend(output)
                for sent in only(Transmit, output):
                    assert sum(sent.fields.values()) == len(sent.data)
                    for delay_s, data in link(sent.data, is_uplink):
                        due_ns = self.now_ns + round(delay_s * SECOND_NS)
                        heapq.heappush(air, (due_ns, next(order), is_uplink, data))
                if is_uplink and only((Connected, Failed), output):
                    log.seconds = (self.now_ns - start_ns) / SECOND_NS
            deadline_ns = self.device.deadline_ns()
            if air and (deadline_ns is None or air[0][0] <= deadline_ns):
                self.now_ns, _, is_uplink, data = heapq.heappop(air)
                self.deliver(data, is_uplink)
            elif deadline_ns is None:
                return log
            else:
                self.now_ns = deadline_ns
        raise AssertionError("the run does not end")

    def deliver(self, data, is_uplink):
        if is_uplink:
            self.server.receive(data, self.address, self.now_ns + self.server_skew_ns)
        else:
            self.device.receive(data, None, self.now_ns)
