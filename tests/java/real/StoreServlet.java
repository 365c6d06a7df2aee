package real;

import java.io.IOException;
import java.sql.SQLException;
import javax.servlet.ServletException;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;

/** The store's pages. */
final class StoreServlet extends HttpServlet {
    private static final long serialVersionUID = 1;

    private final transient Catalog catalog;
    private final transient Checkout checkout;

    StoreServlet(Catalog catalog) {
        this.catalog = catalog;
        checkout = new Checkout(catalog);
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {
        try {
            String page = page(request);
            response.setStatus(page == null ? HttpServletResponse.SC_NOT_FOUND : HttpServletResponse.SC_OK);
            response.setContentType("text/plain;charset=UTF-8");
            response.getWriter().println(page == null ? "no such page" : page);
        } catch (SQLException | InterruptedException failure) {
            throw new ServletException(failure);
        }
    }

    private String page(HttpServletRequest request) throws SQLException, InterruptedException {
        switch (request.getPathInfo()) {
            case "/products":
                return catalog.products().toString();
            case "/orders":
                return catalog.ordersOf(customer(request)).toString();
            case "/checkout":
                return checkout.pay(customer(request), request.getParameter("coupon"));
            case "/gift":
                return checkout.gift();
            default:
                return null;
        }
    }

    private static Customer customer(HttpServletRequest request) {
        return new Customer(Integer.parseInt(request.getParameter("customer")));
    }
}
