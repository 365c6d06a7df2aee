package coroutines

import java.util.concurrent.Executors
import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import work.Driver

/** A round serves three orders at once. Each call of `leaf` names the order that it is for, or 0. */
object Kitchen {
    private val pool = Executors.newFixedThreadPool(2).asCoroutineDispatcher()
    private val background = CoroutineScope(Dispatchers.Default)

    fun leaf(order: Int) = order

    suspend fun cook(order: Int): Int {
        delay(50)
        leaf(order)
        delay(50)
        return 10 * order
    }

    /** It has no continuation of its own. */
    suspend fun rest(order: Int): Int = cook(order)

    suspend fun ready(order: Int) = leaf(order)

    suspend fun burn(order: Int) {
        yield()
        throw IllegalStateException("burnt $order")
    }

    suspend fun serve(order: Int, bell: CompletableDeferred<Unit>): Job {
        rest(order)
        ready(order)
        withContext(Dispatchers.IO) { leaf(order) }
        withContext(pool) { leaf(order) }
        coroutineScope { List(2) { async(Dispatchers.Default) { leaf(order) } }.awaitAll() }
        coroutineScope { leaf(order) }
        flow { repeat(2) { emit(order) } }.collect {
            delay(1)
            leaf(it)
        }
        runCatching { burn(order) }
        bell.complete(Unit)
        return background.launch {
            delay(100)
            leaf(order)
        }
    }

    private fun round() = runBlocking {
        for (order in 1..3) {
            val bell = CompletableDeferred<Unit>()
            // It is woken on the order's own stack, and is no part of it.
            launch(Dispatchers.Unconfined) {
                bell.await()
                leaf(0)
            }
            launch { serve(order, bell).join() }
        }
        0L
    }

    @JvmStatic
    fun main(args: Array<String>) = Driver.serve(Kitchen::class.java, ::round)
}
