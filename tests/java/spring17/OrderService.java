package spring17;

import jakarta.persistence.EntityManager;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class OrderService {
    private final OrderRepository orders;
    private final EntityManager entities;
    private final String label = "orders";

    OrderService(OrderRepository orders, EntityManager entities) {
        this.orders = orders;
        this.entities = entities;
    }

    @Transactional
    public void fill() {
        Customer customer = new Customer();
        entities.persist(customer);
        orders.save(new Purchase(customer));
    }

    @Transactional
    public int list() {
        int letters = label.length();
        for (Purchase purchase : orders.findByState("open")) letters += purchase.customer().getName().length();
        return letters;
    }

    @Transactional
    public int report() {
        return list() + orders.findAll().size();
    }
}
