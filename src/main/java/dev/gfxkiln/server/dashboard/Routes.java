package dev.gfxkiln.server.dashboard;

import org.jspecify.annotations.Nullable;

/** The addresses and names that more than one part of the dashboard must agree on. */
final class Routes {
    static final String HOME = "/dashboard";
    static final String LOGIN = HOME + "/login";
    static final String SESSION_COOKIE = "gfxkiln_session";
    static final String CSRF_HEADER = "X-CSRF-Token";

    /** The latest entry of the audit log when the page that sends an action was drawn. */
    static final String SEEN_HEADER = "X-Seen";

    /** What an action answers with: a sentence for the page to show. */
    static final String MESSAGE = "text/plain;charset=UTF-8";

    private Routes() {}

    /** Where to go after signing in: the page that was asked for, provided that it is one of the dashboard's. */
    static String afterLogin(@Nullable String next) {
        return next != null
                        && next.matches("/dashboard([/?][\\w/?&=%+:,~*.@-]{0,1000})?")
                        && !next.contains("..")
                        && !next.startsWith(LOGIN)
                ? next
                : HOME;
    }

    static @Nullable String given(@Nullable String parameter) {
        return parameter == null || parameter.isBlank() ? null : parameter.strip();
    }
}
