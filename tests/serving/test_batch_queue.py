import asyncio
import threading

from ppocr.serving.batch_queue import BatchQueue


def test_requests_are_scheduled_round_robin_and_a_cancelled_one_is_dropped():
    processed, is_released = [], threading.Event()

    def process_first_item(items, options):
        is_released.wait()
        processed.append(items[0])
        return [items[0].upper()]

    async def send_requests():
        queue = BatchQueue("test", process_first_item, thread_count=1, capacity=3, max_batch_size=2)
        cancelled, long, short = (asyncio.create_task(queue.process_items(items)) for items in ("xyz", "abcd", "m"))
        await asyncio.sleep(0)
        cancelled.cancel()
        await asyncio.sleep(0)
        is_released.set()
        return await long, await short

    assert asyncio.run(send_requests()) == (list("ABCD"), ["M"])
    assert "".join(processed) == "xambcd"


def test_a_spare_thread_serves_a_blocked_request_and_not_the_one_that_blocks_it():
    started, is_released = [], threading.Event()

    def block_on_slow_items(items, options):
        started.extend(items)
        if items[0] == "slow":
            is_released.wait()
        return items

    async def send_requests():
        queue = BatchQueue("test", block_on_slow_items, thread_count=2, capacity=3, spare_thread_count=1)
        slow = asyncio.create_task(queue.process_items(["slow"] * 5))
        await asyncio.sleep(0)
        try:
            assert await asyncio.wait_for(queue.process_items(["fast"] * 2), 30) == ["fast"] * 2
            assert started.count("slow") == 2
        finally:
            is_released.set()
        assert await slow == ["slow"] * 5

    asyncio.run(send_requests())
