package till

import work.Driver

interface Priced {
    fun cents(): Int
}

fun interface Rule {
    fun check(count: Int): Int
}

@JvmInline
value class Price(private val amount: Int) : Priced {
    override fun cents(): Int = amount

    fun doubled(): Int = amount * 2
}

class Till {
    fun add(count: Int, each: Int = 2): Int = count * each

    @JvmOverloads
    fun wrap(count: Int, layers: Int = 1): Int = count + layers

    fun pay(price: Price, tip: Int = 0): Int = price.doubled() + tip

    internal fun audit(): Int {
        fun local(): Int = 1
        return local()
    }

    fun scan(codes: List<Int>): Int {
        var sum = 0
        codes.forEach { sum += weigh(it) } // LINE forEach
        sum += checked(sum) // LINE checked
        return sum
    }

    fun none(): Int = emptyList<Int>().first { it > 0 } // LINE first

    fun weigh(code: Int): Int = code

    fun stamp(): Int = 1

    @Suppress("NOTHING_TO_INLINE")
    private inline fun checked(sum: Int): Int {
        return stamp() + sum
    }

    companion object {
        @JvmStatic
        fun open(): Int = 1
    }
}

fun round(): Long {
    val till = Till()
    var sum = till.add(1) + till.add(1) + till.add(1, 3)
    val boxed: Priced = listOf<Priced>(Price(1)).first()
    sum += boxed.cents() + Price(2).cents()
    sum += till.pay(Price(3)) + till.pay(Price(3), 1)
    sum += till.audit() + till.scan(listOf(1, 2, 3))
    for (rule in listOf(Rule { it + till.hashCode() * 0 }, Rule(till::weigh))) sum += rule.check(5)
    // As Java would call them.
    sum += Till::class.java.getMethod("wrap", Int::class.java).invoke(till, 1) as Int
    sum += Till::class.java.getMethod("open").invoke(null) as Int
    sum += till.wrap(1, 2) + Till.open()
    try {
        till.none()
    } catch (expected: NoSuchElementException) {
        sum += 1
    }
    return sum.toLong()
}

fun main() {
    round()
    Driver.serve(Till::class.java) { round() }
}
