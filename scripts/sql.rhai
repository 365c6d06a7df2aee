//! Which JDBC statements cost most, with any driver.
//!
//!     $ jscript run sql --pid 4242
//!     count     sum     min     avg     max  sql
//!        50  52.8ms  65.1us  1.06ms  25.7ms  SELECT name FROM product WHERE id = ?
//!        10  46.1ms   261us  4.61ms  24.6ms  SELECT product FROM orders WHERE customer = ? ORDER BY id
//!     ...
const PREPARE = "+java.sql.Connection.prepareStatement, +java.sql.Connection.prepareCall";
const EXECUTE = "+java.sql.Statement.execute*";
const CLOSE = "+java.sql.Statement.close";

// The text of each open prepared statement.
let prepared = assoc();

method-return(PREPARE) /thrown == ()/ {
    prepared[[pid, id(retval)]] = args[0];
}

// A pool wraps the driver's statement in its own, so only the outermost call counts.
method-return(EXECUTE) /depth(EXECUTE) == 1/ {
    let sql = args[0] ?? prepared[[pid, id(receiver)]] ?? "(a batch, or prepared before tracing)";
    @sql[sql] = stats(duration);
}

method-entry(CLOSE) {
    prepared[[pid, id(receiver)]] = ();
}
