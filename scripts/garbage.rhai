//! Where the whole JVM allocates, by sampling; cheap enough for production. JDK 11 and later.
//!
//! What the JDK allocates is charged to the application's line that called it. `±%` is a row's
//! margin of error, at 95% confidence.
//!
//!     $ jscript run garbage --pid 4242 --for 30s
//!     Bytes allocated, by line
//!         bytes  ±%  samples  site                   line
//!       27.2MiB  18      659  work.Churn.arrays      60
//!       10.0MiB  28      202  work.Churn.shortLived  52
//!       5.25MiB  39      146  work.Churn.label       67
//!     ...
//!
//!     $ jscript run garbage --pid 4242 --for 30s stacks=true -o garbage.svg
param every = 0;       /// Bytes between samples, on average; 0 follows the rate of allocation.
param root = "";       /// Count only what is allocated under this method.
param stacks = false;  /// Draw a flame graph in place of the tables.

// Two standard errors, as a percentage of each row's sum, by the row's key.
fn margins(sums, variances) {
    let margins = assoc();
    for row in variances { margins[row.key] = 200.0 * sqrt(row.value); }
    sums.map(|row| #{ key: row.key, value: to_int(ceiling(margins[row.key] / row.value)) })
}

alloc-sample(every) /!stacks && (root == "" || within(root))/ {
    let variance = 1.0 * weight * (weight - (size ?? 0));
    @lines[site, line] = sum(weight);
    @line_samples[site, line] = count();
    @line_variances[site, line] = sum(variance);
    @classes[class] = sum(weight);
    @class_samples[class] = count();
    @class_variances[class] = sum(variance);
}

alloc-sample(every) /stacks && (root == "" || within(root))/ {
    @stacks[stack()] = sum(weight);
}

END {
    if stacks {
        flame(@stacks, #{ title: "Bytes allocated" });
    } else {
        for row in margins(@lines.rows(), @line_variances.rows()) {
            @line_margins[row.key[0], row.key[1]] = max(row.value);
        }
        for row in margins(@classes.rows(), @class_variances.rows()) {
            @class_margins[row.key[0]] = max(row.value);
        }
        let headings = ["bytes", "±%", "samples"];
        let by_line = #{ title: "Bytes allocated, by line", limit: 30, headings: headings };
        let by_class = #{ title: "Bytes allocated, by class", limit: 15, headings: headings };
        table([@lines, @line_margins, @line_samples], by_line);
        table([@classes, @class_margins, @class_samples], by_class);
    }
}
