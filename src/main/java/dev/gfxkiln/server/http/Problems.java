package dev.gfxkiln.server.http;

import dev.gfxkiln.api.Problem;
import dev.gfxkiln.document.Json;
import dev.gfxkiln.failure.Failure;
import jakarta.ws.rs.WebApplicationException;
import jakarta.ws.rs.core.Response;
import java.sql.SQLException;
import java.util.Map;
import java.util.UUID;
import org.jboss.logging.Logger;
import org.jboss.resteasy.reactive.server.ServerExceptionMapper;

/** Answers every error with an RFC 9457 problem, and never with a stack trace. */
public class Problems {
    private static final Logger LOG = Logger.getLogger(Problems.class);

    @ServerExceptionMapper
    public Response failure(Failure failure) {
        return respond(failure, failure.kind().httpStatus());
    }

    @ServerExceptionMapper
    public Response http(WebApplicationException e) {
        int status = e.getResponse().getStatus();
        if (status < 400) {
            return e.getResponse();
        }
        return respond(
                status == 404
                        ? Failure.notFound("No route has this path and these parameters. /q/openapi lists them.")
                        : Failure.badInput(e.getResponse().getStatusInfo().getReasonPhrase()
                                + ". /q/openapi describes the routes."),
                status);
    }

    @ServerExceptionMapper
    public Response other(Exception e) {
        for (Throwable cause = e; cause != null; cause = cause.getCause()) {
            if (cause instanceof Failure failure) {
                return failure(failure);
            }
            if (cause instanceof SQLException refusal) {
                String state = String.valueOf(refusal.getSQLState());
                // Class 22 is a value that no column can hold, such as text with a NUL; 54 is one too large to index.
                if (state.startsWith("22") || state.startsWith("54")) {
                    return failure(Failure.badInput(
                            "The request holds a value that cannot be stored, such as a NUL character or a"
                                    + " number out of range."));
                }
                if (!state.startsWith("23") && !state.startsWith("42")) {
                    LOG.warnf("PostgreSQL failed a request: %s. The client may try again.", refusal.getMessage());
                    return failure(new Failure(
                            Failure.Kind.UNAVAILABLE, "The service's database is not answering. Try again."));
                }
            }
        }
        String incident = UUID.randomUUID().toString();
        LOG.errorf(e, "Incident %s", incident);
        return respond(
                new Failure(
                        Failure.Kind.UNAVAILABLE,
                        "The server failed. Its log has the cause under incident " + incident + "."),
                500);
    }

    private static Response respond(Failure failure, int status) {
        Map<String, Object> problem = Problem.of(failure);
        problem.put("status", status);
        Response.ResponseBuilder response =
                Response.status(status).type(Problem.MEDIA_TYPE).entity(Json.bytes(problem));
        if (status == 401) {
            response.header("WWW-Authenticate", "Bearer");
        }
        if (status == 429 || status == 503) {
            response.header("Retry-After", "1");
        }
        return response.build();
    }
}
