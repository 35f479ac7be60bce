package dev.gfxkiln.server.dashboard;

import static java.util.Objects.requireNonNullElse;

import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.failure.Failure;
import dev.gfxkiln.server.auth.AccessFilter;
import dev.gfxkiln.server.auth.Audit;
import dev.gfxkiln.server.auth.Caller;
import dev.gfxkiln.server.auth.RateLimit;
import dev.gfxkiln.server.auth.Requires;
import dev.gfxkiln.server.settings.ServerSettings;
import jakarta.ws.rs.container.ContainerRequestContext;
import jakarta.ws.rs.container.ResourceInfo;
import jakarta.ws.rs.core.Cookie;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.math.NumberUtils;
import org.jboss.resteasy.reactive.server.ServerRequestFilter;

/** Holds every route outside {@code /api} to its {@link Requires}. One that names no role is for admins alone. */
public class SessionFilter {
    private final Sessions sessions;
    private final PageRequest visit;
    private final Caller caller;
    private final RateLimit rateLimit;
    private final boolean anonymousRead;
    private final Audit audit;

    SessionFilter(
            Sessions sessions,
            PageRequest visit,
            Caller caller,
            RateLimit rateLimit,
            ServerSettings settings,
            Audit audit) {
        this.sessions = sessions;
        this.visit = visit;
        this.caller = caller;
        this.rateLimit = rateLimit;
        this.anonymousRead = settings.anonymousRead();
        this.audit = audit;
    }

    @ServerRequestFilter(priority = jakarta.ws.rs.Priorities.AUTHENTICATION)
    public void check(ContainerRequestContext request, ResourceInfo resource) {
        if (AccessFilter.guards(resource)) {
            return;
        }
        visit.begin(request.getUriInfo().getRequestUri());
        boolean changes = !Set.of("GET", "HEAD").contains(request.getMethod());
        // Another port or subdomain counts as the same site for cookies, and could plant the login form's.
        if (changes
                && !requireNonNullElse(request.getHeaderString("Sec-Fetch-Site"), "same-origin")
                        .equals("same-origin")) {
            throw new Failure(
                    Failure.Kind.FORBIDDEN, "This request came from another site. Use the dashboard's own pages.");
        }
        if (resource.getResourceMethod().isAnnotationPresent(NoSessionNeeded.class)) {
            return;
        }
        List<Role> roles = AccessFilter.roles(resource.getResourceMethod());
        String cookie = Optional.ofNullable(request.getCookies().get(Routes.SESSION_COOKIE))
                .map(Cookie::getValue)
                .orElse("");
        Optional<Token> holder = sessions.find(cookie);
        if (holder.isPresent()) {
            admit(holder.get(), cookie, roles);
            if (changes) {
                Sessions.requireCsrf(cookie, request.getHeaderString(Routes.CSRF_HEADER));
            }
        } else if (changes || !anonymousRead || !roles.contains(Role.READ)) {
            throw new Failure(Failure.Kind.UNAUTHENTICATED, "Sign in to the dashboard first.");
        }
        rateLimit.admit(caller.name(), System.nanoTime());
        // Before the page reads anything, so that it has seen all that it claims to.
        visit.saw(
                changes
                        ? NumberUtils.toLong(request.getHeaderString(Routes.SEEN_HEADER), Long.MAX_VALUE)
                        : audit.latest());
    }

    private void admit(Token token, String cookie, List<Role> roles) {
        visit.signIn(token, cookie);
        token.requireAny(roles);
        caller.identify(token);
    }
}
