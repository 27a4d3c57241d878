import os

from proximap_service.pool.cores import API_SLOT, Cores
from tests.service.jobs.support import slow, solving, submit
from tests.service.live import wait_until
from tests.service.watching import SMALL, begin, npy, pool_processes, solving_process, wait_for_large


def test_solves_divide_the_cores():
    cores = Cores.create(8, workers=2)
    shares = []
    for slot, count in [(1, 1), (API_SLOT, 1), (2, 1), (API_SLOT, 20), (API_SLOT, 0)]:
        cores.set_solves(slot, count)
        shares.append(cores.share())
    os.close(cores.descriptor)
    assert shares == [8, 4, 2, 1, 4]


def test_a_request_leaves_a_running_job_its_share(start_server):
    server = start_server(threads=4, workers=1)

    def helper_threads():
        idle = pool_processes(server)[-1].num_threads()
        with begin(server, npy(3000, 3), "?input=points&method=smacof&tolerance=0&max_iterations=1000000"):
            process = solving_process(server)
            wait_until(lambda: process.cpu_times().user > 0.5)
            count = process.num_threads() - idle
        wait_for_large(server, 0)
        server.client.post("/v1/embeddings", json=SMALL)
        return count

    server.client.post("/v1/embeddings", json=SMALL)
    assert helper_threads() == 3
    solving(server.client, submit(server.client, slow()))
    assert helper_threads() == 1
