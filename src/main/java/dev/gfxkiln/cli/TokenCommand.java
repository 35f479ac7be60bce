package dev.gfxkiln.cli;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.access.AuditEntry;
import dev.gfxkiln.api.access.Role;
import dev.gfxkiln.api.access.Token;
import dev.gfxkiln.document.Word;
import dev.gfxkiln.failure.Failure;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "token",
        mixinStandardHelpOptions = true,
        description = "Make, list and revoke tokens, and read the audit log.",
        subcommands = {
            TokenCommand.Create.class,
            TokenCommand.Show.class,
            TokenCommand.Revoke.class,
            TokenCommand.Log.class
        },
        footer = {
            "%nExamples:",
            "  gfxkiln token create nightly --role build --days 90",
            "  gfxkiln token create desk-w7900 --role worker --chip gfx1100",
            "  gfxkiln token revoke nightly"
        })
final class TokenCommand {
    @Command(name = "create", description = "Make a token, and print its secret this once.")
    static final class Create extends Subcommand {
        @Parameters(paramLabel = "NAME")
        String name = "";

        @Option(names = "--role", required = true, description = "read, build, worker or admin.")
        String role = "";

        @Option(
                names = "--chip",
                split = ",",
                description =
                        "For a worker: the chips that it may grant levels for, or '*'. With none it only compiles.")
        List<String> chips = new ArrayList<>();

        @Option(names = "--days", description = "Let it expire after this many days.")
        private @Nullable Integer days;

        @Override
        int run(Terminal terminal) {
            if (days != null && days < 1) {
                throw Failure.badInput("--days must be 1 or more.");
            }
            Token.Request request = new Token.Request(
                    name,
                    Word.parse(Role.class, role),
                    chips,
                    days == null ? null : Instant.now().plus(Duration.ofDays(days)));
            Token token = Services.connect(terminal).post("/tokens", request, Token.class);
            print(terminal, token, out -> out.println(token.secret()));
            return 0;
        }
    }

    @Command(name = "list", description = "List the tokens.")
    static final class Show extends Subcommand {
        @Override
        int run(Terminal terminal) {
            List<Token> tokens = Services.connect(terminal).getList("/tokens", Token.class);
            TextTable table = new TextTable("NAME", "ROLE", "CHIPS", "EXPIRES");
            tokens.forEach(token -> table.row(
                    token.name(),
                    token.role(),
                    String.join(",", token.chips()),
                    token.revoked() ? "revoked" : token.expires()));
            print(terminal, Map.of("tokens", tokens), table::print);
            return 0;
        }
    }

    @Command(name = "revoke", description = "Revoke a token, at once and for good.")
    static final class Revoke extends Subcommand {
        @Parameters(paramLabel = "NAME")
        String name = "";

        @Override
        int run(Terminal terminal) {
            Services.connect(terminal).call("DELETE", "/tokens/" + ApiClient.encode(name), null);
            print(terminal, Map.of("name", name, "revoked", true), out -> out.println("Revoked " + name + "."));
            return 0;
        }
    }

    @Command(name = "audit", description = "List administrative acts, newest first.")
    static final class Log extends Subcommand {
        @Option(names = "--limit", description = "Default: ${DEFAULT-VALUE}.")
        int limit = 50;

        @Override
        int run(Terminal terminal) {
            List<AuditEntry> entries = Services.connect(terminal)
                    .getPage("/audit?limit=" + limit, AuditEntry.class)
                    .items();
            TextTable table = new TextTable("WHEN", "WHO", "ACT", "SUBJECT", "NOTE");
            entries.forEach(
                    entry -> table.row(entry.at(), entry.actor(), entry.action(), entry.subject(), entry.detail()));
            print(terminal, Map.of("entries", entries), table::print);
            return 0;
        }
    }
}
