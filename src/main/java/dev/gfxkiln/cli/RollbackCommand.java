package dev.gfxkiln.cli;

import dev.gfxkiln.api.ApiClient;
import dev.gfxkiln.api.Names;
import dev.gfxkiln.api.bundle.TagMove;
import dev.gfxkiln.api.bundle.TaggedModel;
import dev.gfxkiln.client.ModelReference;
import dev.gfxkiln.failure.Failure;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "rollback",
        description = "Undo a tag's latest move. Run it again to undo the one before.",
        footer = {"%nExamples:", "  gfxkiln rollback minilm:prod --reason 'wrong answers on long inputs'"})
final class RollbackCommand extends Subcommand {
    @Parameters(paramLabel = "NAME:TAG")
    private String reference = "";

    @Mixin
    private ForceOptions forcing = new ForceOptions();

    @Override
    int run(Terminal terminal) {
        ModelReference tag = ModelReference.parse(reference);
        if (tag.version() == null) {
            throw Failure.badInput("Name the tag too, as in " + tag.name() + ":" + Names.LATEST + ".");
        }
        TaggedModel model = Services.connect(terminal)
                .post(
                        "/tags/" + ApiClient.encode(tag.name()) + "/" + ApiClient.encode(tag.version()) + "/rollback",
                        new TagMove.Rollback(null, forcing.force, forcing.reason),
                        TaggedModel.class);
        print(terminal, model, out -> out.println(model.tagOutcome().describe(model.name())));
        return 0;
    }
}
