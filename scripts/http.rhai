//! HTTP requests by route and status, and outgoing calls by host.
//!
//!     $ jscript run http --pid 4242 --for 30s
//!     Requests
//!       count    sum     min     avg    max     p50    p90    p99  method  route    status
//!          10  738ms  32.8ms  73.8ms  115ms  69.7ms  104ms  115ms  GET     /orders  200
//!     ...
param top = 20;  /// How many rows to show in each table.

import "lib/order" as order;
import "lib/paths" as paths;

// What the probes saw, until its turn comes. A request may begin and end on different threads.
let events = assoc();

// `about` is the id of an object that stands for one request at a time.
fn add(pid, ts, kind, about, event) {
    event.ts = ts;
    event.kind = kind;
    event.about = order::key(pid, about);
    let place = order::place(this, ts);
    this[place] = event;
}

// Tomcat.

method-entry("?org.apache.catalina.connector.CoyoteAdapter.service") {
    events.add(pid, ts, "begin", id(args[0]), #{});
}

// It is called whether or not a log is kept.
const LOG = "?org.apache.catalina.core.StandardEngine.logAccess";

// The path is a string only if a filter or a servlet has asked for it.
method-entry(LOG) /args[0].mappingData.requestPath.strValue == ()/ {
    let path = "";
    for at in args[0].coyoteRequest.decodedUriMB.charC.start..args[0].coyoteRequest.decodedUriMB.charC.end {
        path += args[0].coyoteRequest.decodedUriMB.charC.buff[at];
    }
    if path != "" { events.add(pid, ts, "route", id(args[0].coyoteRequest), #{ route: paths::fold(path) }); }
}

method-entry(LOG) {
    let path = args[0].mappingData.requestPath.strValue;
    events.add(pid, ts, "end", id(args[0].coyoteRequest), #{
        method: args[0].coyoteRequest["method"] ?? args[0].coyoteRequest["methodMB"].strValue,
        path: if path != () { `${args[0].mappingData.context.path}${path}` },
        status: args[1].coyoteResponse.status,
    });
}

// Jetty 9 to 11, and then 12.

method-entry("?org.eclipse.jetty.server.HttpChannel.onRequest, ?org.eclipse.jetty.server.internal.HttpChannelState.onRequest") {
    events.add(pid, ts, "begin", id(receiver), #{ method: args[0]._method, path: args[0]._uri._path });
}

method-entry("?org.eclipse.jetty.server.HttpChannel.onCompleted") {
    events.add(pid, ts, "end", id(receiver), #{ status: receiver._committedMetaData._status ?? receiver._response._status });
}

method-entry("?org.eclipse.jetty.server.internal.HttpChannelState*.completeStream") {
    let status = receiver["this$0"]._response._status ?? receiver["_response"]._status;
    events.add(pid, ts, "end", id(receiver["this$0"]) ?? id(receiver), #{ status: status });
}

// Spring MVC leaves its template in an attribute of the request. Jersey sets one too, just before
// its thread looks for the templates.

const SET_ATTRIBUTE = `?org.apache.catalina.connector.Request.setAttribute,
    ?org.eclipse.jetty.server.Request.setAttribute, ?org.eclipse.jetty.util.Attributes$Lazy.setAttribute`;
const SPRING = "org.springframework.web.servlet.HandlerMapping.bestMatchingPattern";
const JERSEY = "org.glassfish.jersey.message.internal.TracingLogger";

method-entry(SET_ATTRIBUTE) /args[0] == SPRING/ {
    let request = id(receiver["coyoteRequest"]) ?? id(receiver["_channel"]) ?? id(receiver["_httpChannelState"]);
    events.add(pid, ts, "route", request, #{ route: args[1] });
}

// By thread.
let in_jersey = assoc();

method-entry(SET_ATTRIBUTE) /args[0] == JERSEY/ {
    in_jersey[order::key(pid, tid)] = id(receiver["coyoteRequest"]) ?? id(receiver["_channel"]) ?? id(receiver["_httpChannelState"]);
}

method-return("?org.glassfish.jersey.server.internal.routing.RoutingStage.apply") {
    let request = in_jersey.remove(order::key(pid, tid));
    let parts = [
        args[0].request.baseUri.path, args[0].routingContext.templates[-1].template,
        args[0].routingContext.templates[-2].template, args[0].routingContext.templates[-3].template,
        args[0].routingContext.templates[-4].template, args[0].routingContext.templates[-5].template,
    ];
    if request != () && thrown == () && len(args[0].routingContext.templates) < parts.len {
        events.add(pid, ts, "route", request, #{ route: paths::join(parts) });
    }
}

// Netty. A channel, known by its pipeline, answers its requests in order; in HTTP/2 each has its own.

const HTTP_2 = "?io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec";
const DECODE = `?io.netty.handler.codec.http.HttpObjectDecoder.decode, ${HTTP_2}.decode`;
const ENCODE = `?io.netty.handler.codec.http.HttpObjectEncoder.encode, ${HTTP_2}.encode`;

method-return(DECODE) /args[2].size > 0 && args[2].array[0]["uri"] != ()/ {
    events.add(pid, ts, "begin", id(args[2].array[0]), #{
        channel: order::key(pid, id(args[0]["pipeline"]) ?? id(args[0]["ctx"].pipeline)),
        method: args[2].array[0].method.name.string, path: args[2].array[0].uri,
    });
}

method-return(ENCODE)
/matches(class_of(args[1]), "*Response*") || matches(class_of(args[1]), "*LastHttpContent*") || receiver["state"] == 0/ {
    let kind = class_of(args[1]);
    events.add(pid, ts, "write", id(args[0]["pipeline"]) ?? id(args[0]["ctx"].pipeline), #{
        status: args[1]["status"].code ?? args[1]["message"]["status"].code ?? args[1]["response"]["status"].code,
        is_last: receiver["state"] == 0 || matches(kind, "*LastHttpContent*") || matches(kind, "*Full*"),
    });
}

method-entry("?io.netty.channel.DefaultChannelPipeline.fireChannelInactive") {
    events.add(pid, ts, "close", id(receiver), #{});
}

// WebFlux's mappings see the exchange through any number of wrappers, which all ask this one.

const FLUX = "org.springframework.web.reactive";
const MATCH = `?${FLUX}.result.method.RequestMappingInfoHandlerMapping.handleMatch,
    ?${FLUX}.handler.AbstractUrlHandlerMapping.lookupHandler,
    ?${FLUX}.function.server.support.RouterFunctionMapping.lambda*`;
const BEST = `${FLUX}.HandlerMapping.bestMatchingPattern`;
const ROUTED = `${FLUX}.function.server.RouterFunctions.matchingPattern`;

self.is_matching = false;

method-entry(MATCH) { self.is_matching = true; }
method-return(MATCH) { self.is_matching = false; }

method-entry("?org.springframework.web.server.adapter.DefaultServerWebExchange.getAttributes")
/self.is_matching && (receiver.attributes[BEST] != () || receiver.attributes[ROUTED] != ())/ {
    let request = id(receiver.request["request"]["nettyRequest"]) ?? id(receiver.response["response"]["nettyRequest"]);
    let route = receiver.attributes[BEST].patternString ?? receiver.attributes[ROUTED].patternString;
    events.add(pid, ts, "route", request, #{ route: route });
}

// Outgoing calls, from connecting to the response's headers.

const URL_CONNECTION = "?sun.net.www.protocol.http.HttpURLConnection";

method-entry(`${URL_CONNECTION}.plainConnect`) /!receiver.connected/ {
    events.add(pid, ts, "call", id(receiver), #{ host: receiver.url.host, port: receiver.url.port });
}

method-entry(`${URL_CONNECTION}.followRedirect0`) {
    events.add(pid, ts, "answer", id(receiver), #{ status: args[1] });
}

// It also throws for a status of 400 and above.
method-return(`${URL_CONNECTION}.getInputStream0, ${URL_CONNECTION}.plainConnect`)
/thrown != () || method != "plainConnect" && receiver.responseCode > 0/ {
    let status = if receiver.responseCode > 0 { receiver.responseCode } else { thrown };
    events.add(pid, ts, "answer", id(receiver), #{ status: status });
}

const JDK_CLIENT = "?jdk.internal.net.http.MultiExchange";

method-entry(`${JDK_CLIENT}.responseAsyncImpl`) {
    events.add(pid, ts, "call", id(receiver), #{ host: receiver.currentreq.uri.host, port: receiver.currentreq.uri.port });
}

method-entry(`${JDK_CLIENT}.responseFilters`) {
    events.add(pid, ts, "answer", id(receiver), #{ status: args[0].statusCode });
}

method-entry(`${JDK_CLIENT}.getExceptionalCF`) {
    let is_wrapped = matches(class_of(args[0]), "java.util.concurrent.*");
    events.add(pid, ts, "answer", id(receiver), #{ status: if is_wrapped { class_of(args[0].cause) } else { class_of(args[0]) } });
}

method-return("?okhttp3.internal.connection.ConnectInterceptor.intercept") {
    let host = paths::address(args[0].request.url.host, args[0].request.url.port);
    let status = thrown ?? retval.code;
    @outgoing[host, status] = hist(duration);
}

// Apache's HttpClient 4 and 5, each blocking and then not.

method-return("?org.apache.http.impl.execchain.MainClientExec.execute, ?org.apache.http.impl.execchain.MinimalClientExec.execute") {
    let host = paths::address(args[0].targetHost.hostname, args[0].targetHost.port);
    let status = thrown ?? retval.original.code;
    @outgoing[host, status] = hist(duration);
}

method-return("?org.apache.hc.client5.http.impl.classic.ProtocolExec.execute") {
    let host = paths::address(args[1].route.targetHost.host.name, args[1].route.targetHost.host.port);
    let status = thrown ?? retval["response"].code ?? retval["code"];
    @outgoing[host, status] = hist(duration);
}

const ASYNC_4 = "?org.apache.http.impl.nio.client.AbstractClientExchangeHandler";

method-entry(`${ASYNC_4}.requestConnection`) {
    let host = receiver.routeRef.value.targetHost.hostname;
    events.add(pid, ts, "call", id(receiver), #{ host: host, port: receiver.routeRef.value.targetHost.port });
}

method-entry(`?org.apache.http.impl.nio.client.*ClientExchangeHandlerImpl.responseReceived, ${ASYNC_4}.failed`) {
    events.add(pid, ts, "answer", id(receiver), #{ status: if method == "failed" { class_of(args[0]) } else { args[0]["code"] } });
}

const ASYNC_5 = "?org.apache.hc.client5.http.impl.async.AsyncProtocolExec";

method-entry(`${ASYNC_5}.execute`) {
    let host = args[2].route.targetHost.host.name;
    events.add(pid, ts, "call", id(args[2]), #{ host: host, port: args[2].route.targetHost.host.port });
}

method-entry(`${ASYNC_5}$1.handleResponse, ${ASYNC_5}$1.failed`) {
    let status = if method == "failed" { class_of(args[0]) } else { args[0]["code"] };
    events.add(pid, ts, "answer", id(receiver["val$scope"]), #{ status: status });
}

// What has begun, by its object, and each Netty channel's requests.
let requests = assoc();
let calls = assoc();
let channels = assoc();

tick(1s), END {
    // It starts as `ts`, so that what is made of it shows as a time.
    let now = ts;
    for place in order::due(events, ts, probe) {
        let event = events.remove(place);
        let about = event.about;
        let ended = [];
        now = event.ts;
        switch event.kind {
            "begin" => {
                requests[about] = event;
                if event.channel != () { channels[event.channel] = (channels[event.channel] ?? []) + [about]; }
            }
            // The first counts, since an error page has a route too.
            "route" if about in requests => { requests[about].route = requests[about].route ?? event.route; }
            "end" if about in requests => {
                let request = requests.remove(about);
                ended.push(event + request + #{ status: event.status });
            }
            "write" if about in channels => {
                let first = channels[about][0];
                let is_interim = event.status != () && event.status < 200 && event.status != 101;
                if is_interim { continue; }
                if event.status != () { requests[first].status = event.status; }
                if event.is_last && requests[first].status != () {
                    ended.push(requests.remove(first));
                    let rest = channels.remove(about).extract(1);
                    if !rest.is_empty() { channels[about] = rest; }
                }
            }
            "close" => { for it in channels.remove(about) ?? [] { ended.push(requests.remove(it)); } }
            "call" if about !in calls => { calls[about] = event; }
            "answer" if about in calls => {
                let begun = calls.remove(about);
                let host = paths::address(begun.host, begun.port);
                let status = event.status;
                @outgoing[host, status] = hist(now - begun.ts);
            }
        }
        for request in ended {
            let method = request.method ?? "?";
            let route = request.route ?? paths::fold(request.path);
            let status = request.status ?? 0;
            @requests[method, route, status] = hist(now - request.ts);
        }
    }
}

END {
    let options = #{ title: "Requests", limit: top };
    if @requests.len() == 0 { options.note = "No request was served by Tomcat, Jetty or Netty."; }
    if requests.len() > 0 { options.note = `${requests.len()} more had begun and not ended.`; }
    table(@requests, options);
    let options = #{ title: "Outgoing calls", limit: top };
    if calls.len() > 0 { options.note = `${calls.len()} more had begun and had no answer.`; }
    table(@outgoing, options);
}
