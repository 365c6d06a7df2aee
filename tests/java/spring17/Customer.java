package spring17;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;

@Entity
public class Customer {
    @Id
    @GeneratedValue
    Long id;

    String name = "Ada";

    protected Customer() {}

    public String getName() {
        return name;
    }
}
