//! Which JDBC statements cost most, which lines run them, and how often in each request.
//!
//!     $ jscript run sql --pid 4242
//!     Statements
//!       count     sum     min     avg     max  sql
//!          50  52.8ms  65.1us  1.06ms  25.7ms  SELECT name FROM product WHERE id = ?
//!          10  46.1ms   261us  4.61ms  24.6ms  SELECT product FROM orders WHERE customer = ? ORDER BY id
//!     ...
param root = "";     /// Only the statements below these methods, and how many each call runs.
param lines = true;  /// Name the application's line. Each execution costs a stack walk.
param app = "";      /// The application's own methods; by default, all but well-known libraries.

import "frames" as frames;

const OWN = frames::own(app);
// A pool wraps the driver's statement in its own, so only the outermost call counts. HikariCP's
// wrappers do nothing of interest.
const EXECUTE = "+java.sql.Statement.execute*, !com.zaxxer.*";
const ADD = "?+java.sql.Statement.addBatch(String), !com.zaxxer.*";
const CLEAR = "?+java.sql.Statement.clearBatch, !com.zaxxer.*";
// Those that need no help in finding a statement's text.
const KNOWN = "!com.zaxxer.*, !org.h2.*, !org.postgresql.*, !com.mysql.*, !org.mariadb.*, !org.sqlite.*";
const PREPARE = `?+java.sql.Connection.prepareStatement, ?+java.sql.Connection.prepareCall, ${KNOWN}`;
const CLOSE = `?+java.sql.Statement.close, ${KNOWN}`;

// The text of the prepared statement that is running, from its driver's own field.
self.sql = ();

method-entry(EXECUTE) /depth(EXECUTE) == 1/ { self.sql = (); }
method-entry(EXECUTE) /matches(class, "org.h2.*") && self.sql == ()/ {
    self.sql = receiver["command"]["sql"];
}
method-entry(EXECUTE) /matches(class, "org.postgresql.*") && self.sql == ()/ {
    self.sql = receiver["preparedQuery"].key["sql"] ?? receiver["preparedQuery"].key;
}
method-entry(EXECUTE) /matches(class, "com.mysql.*") && self.sql == ()/ {
    self.sql = receiver["query"]["originalSql"] ?? receiver["originalSql"];
}
method-entry(EXECUTE) /matches(class, "org.mariadb.*") && self.sql == ()/ {
    self.sql = receiver["sql"] ?? receiver["sqlQuery"];
}
method-entry(EXECUTE) /matches(class, "org.sqlite.*PreparedStatement") && self.sql == ()/ {
    self.sql = receiver.sql;
}

method-return(EXECUTE)
/(root == "" || within(root)) && depth(EXECUTE) == 1 && (self.sql != () || args[0] != ())/ {
    let sql = args[0] ?? self.sql;
    @sql[sql] = stats(duration);
    if lines { let at = frame(OWN); @lines[at, sql] = stats(duration); }
    if matches(method, "*Batch") && retval != () { @batches[sql] = stats(len(retval)); }
    if root != "" { @runs[pid, task(root), sql] = count(); }
}

// With any other driver, and for a batch of plain statements, the text is caught on its way in.
let prepared = assoc();
let batches = assoc();

method-return(PREPARE) /thrown == ()/ { prepared[[pid, id(retval)]] = args[0]; }
method-entry(CLOSE) { prepared[[pid, id(receiver)]] = (); }

method-return(ADD) /depth(ADD) == 1 && thrown == ()/ {
    let batch = batches.remove([pid, id(receiver)]) ?? #{ sql: "", last: (), size: 0 };
    if args[0] != batch.last && batch.sql.len() <= 4096 {
        batch.sql += if batch.size == 0 { `${args[0]}` } else { `; ${args[0]}` };
    }
    batch.last = args[0];
    batch.size += 1;
    batches[[pid, id(receiver)]] = batch;
}

method-entry(CLEAR) /depth(EXECUTE) == 0/ { batches[[pid, id(receiver)]] = (); }

method-return(EXECUTE) /depth(EXECUTE) == 1 && self.sql == () && args[0] == ()/ {
    let is_batch = matches(method, "*Batch");
    let size = if is_batch { len(retval) };
    let batch = if is_batch { batches.remove([pid, id(receiver)]) };
    if size == 0 || root != "" && !within(root) { return; }
    let sql = batch?.sql ?? prepared[[pid, id(receiver)]] ?? "(prepared before tracing)";
    if batch != () && size > batch.size { sql = `(added before tracing); ${sql}`; }
    @sql[sql] = stats(duration);
    if lines { let at = frame(OWN); @lines[at, sql] = stats(duration); }
    if size != () { @batches[sql] = stats(size); }
    if root != "" { @runs[pid, task(root), sql] = count(); }
}

// For each task, its executions of each statement so far.
let runs = assoc();
let ended = [];
let tasks = 0;

task-end(root) { @ended[pid, task(root)] = count(); }

tick(1s), END /root != ""/ {
    for row in @runs.rows() {
        let task = row.key.extract(0, 2);
        let counts = runs.remove(task) ?? assoc();
        counts[row.key[2]] = row.value + (counts[row.key[2]] ?? 0);
        runs[task] = counts;
    }
    // Another thread's share of a task may come a tick later than its end.
    let just_ended = @ended.rows().map(|row| row.key);
    if probe == "END" { ended += just_ended; }
    for task in ended {
        let counts = runs.remove(task) ?? assoc();
        for sql in counts.keys() { @per_task[sql] = stats(counts[sql]); }
    }
    tasks += ended.len;
    ended = just_ended;
    @runs.clear();
    @ended.clear();
}

END {
    table(@sql, #{ title: "Statements" });
    if @batches.len() > 0 { table(@batches, #{ title: "Statements in each batch" }); }
    if lines { table(@lines, #{ title: "By the application's line" }); }
    if root != "" {
        table(@per_task, #{ title: `Executions in each task that ran the statement, of ${tasks} tasks` });
    }
}
