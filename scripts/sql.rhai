//! Which JDBC statements cost most, with any driver.
//!
//!     jscript run sql --pid 4242 --for 30s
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
