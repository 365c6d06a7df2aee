package boot17;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.Id;

@Entity
public class Author {
    @Id
    @GeneratedValue
    Long id;

    String name = "Ada";

    protected Author() {}

    public String getName() {
        return name;
    }
}
