package boot17;

import jakarta.persistence.EntityManager;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Catalog {
    private final Books books;
    private final EntityManager entities;
    private final AtomicLong listings = new AtomicLong();

    Catalog(Books books, EntityManager entities) {
        this.books = books;
        this.entities = entities;
    }

    @Transactional
    public void add() {
        Author author = new Author();
        entities.persist(author);
        books.save(new Book(author));
    }

    /** Loads each book's author with a query of its own, and one time in twenty waits for prices. */
    @Transactional(readOnly = true)
    public List<String> list() throws InterruptedException {
        if (listings.incrementAndGet() % 20 == 0 && Bookshop.refreshes) refreshPrices();
        return books.findAll().stream().map(book -> book.author.getName()).toList();
    }

    private void refreshPrices() throws InterruptedException {
        Thread.sleep(500);
    }
}
