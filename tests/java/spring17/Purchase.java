package spring17;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;

@Entity
public class Purchase {
    @Id
    @GeneratedValue
    Long id;

    String state = "open";

    @ManyToOne(fetch = FetchType.LAZY)
    Customer customer;

    protected Purchase() {}

    Purchase(Customer customer) {
        this.customer = customer;
    }

    Customer customer() {
        return customer;
    }
}
