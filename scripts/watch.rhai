//! Each call as it happens: arguments, result, exception and, if asked, lines.
//!
//!     $ jscript run watch --pid 4242 methods=Pricing.price
//!     main             -> work.Shop$Pricing.price("coffee", 2)
//!     main               -> work.Shop$Pricing.price("coffee")
//!     main               <- work.Shop$Pricing.price = 700  [571ns]
//!     main             <- work.Shop$Pricing.price = 1400  [1.52us]
param methods = ":app";  /// Methods to watch.
param lines = false;     /// Also show each line as it begins.

fn show(thread_name, depth, text) {
    printf("%-16s %*s%s", thread_name, 2 * depth - 2, "", text);
}

method-entry(methods) {
    let list = args.to_string();
    show(thread_name, depth(), `-> ${name}(${list.sub_string(1, list.len() - 2)})`);
}

line(methods) /lines && depth() > 0/ {
    show(thread_name, depth() + 1, `line ${line}`);
}

method-return(methods) {
    let outcome = if thrown != () {
        ` threw ${thrown}` + if message != () { `: ${message}` }
    } else if retval != () {
        ` = ${retval.to_debug()}`
    };
    show(thread_name, depth(), `<- ${name}${outcome}  [${fmt_time(duration)}]`);
}
