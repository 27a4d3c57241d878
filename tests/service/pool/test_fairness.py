import asyncio
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from proximap_service.errors import BusyError
from proximap_service.pool.lanes import Lane
from proximap_service.pool.memory import Memory
from tests.service.live import problem, wait_until
from tests.service.watching import ENDLESS, MIB, POINTS, connect, gauge, npy, wait_for_large


def filled(lane, owner):
    """The number of places that the owner can still take."""
    before = lane.taken
    with suppress(BusyError):
        while True:
            lane.enter(owner)
    return lane.taken - before


def test_a_lone_owner_gets_every_place_and_a_second_one_half():
    lane = Lane("large", 2, 8)
    assert (filled(lane, "ann"), filled(lane, "bob")) == (10, 5)
    for _ in range(6):
        lane.leave("ann")
    assert (filled(lane, "ann"), filled(lane, "bob")) == (1, 0)


@pytest.mark.parametrize("cores", [1, 2, 3, 4])
def test_owners_with_work_waiting_share_the_cores_evenly(cores):
    lane, served = Lane("large", cores, 0), []

    async def request(owner):
        await lane.take_core(owner)
        served.append(owner)
        await asyncio.sleep(0)
        lane.return_core(owner)

    async def main():
        await asyncio.gather(*map(request, ["ann"] * 100 + ["bob"] * 50))

    asyncio.run(main())
    assert served[:cores] == ["ann"] * cores
    assert served[cores] == "bob"
    assert abs(Counter(served[cores : cores + 60])["bob"] - 30) <= 1


@pytest.mark.parametrize("seed", range(5))
def test_cancellations_neither_lose_nor_add_a_core(seed):
    lane, generator, running, most = Lane("large", 3, 0), random.Random(seed), set(), []

    async def request(owner):
        await lane.take_core(owner)
        running.add(asyncio.current_task())
        most.append(len(running))
        try:
            for _ in range(generator.randrange(6)):
                await asyncio.sleep(0)
        finally:
            running.remove(asyncio.current_task())
            lane.return_core(owner)

    async def main():
        requests = []
        for _ in range(300):
            requests += [asyncio.create_task(request(generator.choice("abc"))) for _ in range(2)]
            generator.choice(requests[-8:]).cancel()
            await asyncio.sleep(0)
        await asyncio.wait(requests)
        for _ in range(3):
            await lane.take_core("d")

    asyncio.run(asyncio.wait_for(main(), 10))
    assert max(most) == 3


def test_one_owner_s_flood_neither_refuses_nor_outwaits_another(start_server):
    server = start_server(api_keys="ann:a,bob:b", threads=1)
    server.client.headers["Authorization"] = "Bearer a"
    sent = server.client.build_request("POST", "/", json=ENDLESS).content
    head = b"POST /v1/embeddings HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer a\r\nContent-Length: %d\r\n\r\n"
    large = {"points": POINTS, "starts": 1}
    with ThreadPoolExecutor() as threads, ExitStack() as stack:
        flood = []
        for count in range(1, 10):
            flood.append(stack.enter_context(connect(server, head % len(sent) + sent)))
            wait_for_large(server, count)
        for _ in range(3):
            problem(server.client.post("/v1/embeddings", json=large), 503)
        bobs = threads.submit(
            server.client.post,
            "/v1/embeddings",
            json=large,
            headers={"Authorization": "Bearer b"},
            timeout=30,
        )
        wait_for_large(server, 10)
        flood[0].close()
        assert bobs.result().status_code == 200
        wait_for_large(server, 8)


@pytest.mark.parametrize("seed", range(20))
def test_waiting_for_memory_neither_overdraws_nor_deadlocks(seed):
    memory, generator, waits = Memory(100), random.Random(seed), []

    async def request(owner):
        held = 0
        try:
            for size in generator.choices(range(1, 25), k=3):
                for _ in range(generator.randrange(20)):
                    await asyncio.sleep(0)
                if not memory.has_room(size, is_new=not held):
                    memory.check_share(owner, size)
                    waits.append(owner)
                    await memory.wait_for_room(owner, size)
                memory.take(owner, size)
                held += size
                assert memory.taken <= 100
        except BusyError:
            pass
        finally:
            memory.give_back(owner, held)

    async def caller(owner):
        for _ in range(50):
            await request(owner)

    async def main():
        await asyncio.gather(*map(caller, "aaaabcd"))

    asyncio.run(asyncio.wait_for(main(), 10))
    assert waits
    assert memory.taken == 0


def test_an_owner_within_its_share_of_memory_waits_and_is_served_first(start_server):
    server = start_server(api_keys="ann:a,bob:b", threads=2, memory_bytes="80MiB")
    server.client.headers["Authorization"] = "Bearer a"
    path = "/v1/embeddings?input=points&method=smacof&tolerance=0&max_iterations="
    most, body = npy(2400, 3), npy(1500, 3)
    head = f"POST {path}1000000 HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer a\r\nContent-Length: {len(most)}"
    with ThreadPoolExecutor() as threads, connect(server, f"{head}\r\n\r\n".encode() + most) as anns:
        wait_until(lambda: gauge(server, "proximap_pool_reserved_bytes") > 60 * MIB)
        problem(server.client.post(f"{path}1", content=body), 503)
        bobs = threads.submit(
            server.client.post, f"{path}1", content=body, headers={"Authorization": "Bearer b"}
        )
        # This one fits beside Ann's first, but only until Bob's waits.
        wait_until(lambda: server.client.post(f"{path}1", content=npy(800, 3)).status_code == 503)
        anns.close()
        assert bobs.result().status_code == 200
    assert gauge(server, "proximap_pool_reserved_bytes") == 0
