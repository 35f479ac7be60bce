package dev.gfxkiln.client.report;

import dev.gfxkiln.document.Word;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;
import org.jspecify.annotations.Nullable;

/** One suite in JUnit's XML. Any text stays text in it. */
final class JunitXml {
    private static final Pattern NOT_XML =
            Pattern.compile("[^\\t\\n\\r\\x20-\\uD7FF\\uE000-\\uFFFD\\x{10000}-\\x{10FFFF}]");

    /** How a case that did not pass is written. */
    enum Kind implements Word {
        FAILURE,
        ERROR,
        SKIPPED
    }

    record Problem(Kind kind, String type, String message, List<String> lines) {}

    /** @param problem null when it passed */
    record Case(
            String className,
            String name,
            long millis,
            @Nullable Problem problem,
            List<String> output) {}

    private final XMLStreamWriter xml;

    private JunitXml(XMLStreamWriter xml) {
        this.xml = xml;
    }

    static String of(String title, Map<String, String> properties, List<Case> cases) {
        StringWriter text = new StringWriter();
        try {
            new JunitXml(XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(text))
                    .write(title, properties, cases);
        } catch (XMLStreamException e) {
            throw new IllegalStateException(e);
        }
        return text + "\n";
    }

    private void write(String title, Map<String, String> properties, List<Case> cases) throws XMLStreamException {
        xml.writeStartDocument("UTF-8", "1.0");
        start("testsuites");
        start(
                "testsuite",
                "name",
                title,
                "tests",
                cases.size(),
                "failures",
                count(cases, Kind.FAILURE),
                "errors",
                count(cases, Kind.ERROR),
                "skipped",
                count(cases, Kind.SKIPPED));
        start("properties");
        for (Map.Entry<String, String> property : new TreeMap<>(properties).entrySet()) {
            start("property", "name", property.getKey(), "value", property.getValue());
            xml.writeEndElement();
        }
        xml.writeEndElement();
        for (Case one : cases) {
            start(
                    "testcase",
                    "classname",
                    one.className(),
                    "name",
                    one.name(),
                    "time",
                    BigDecimal.valueOf(one.millis(), 3));
            Problem problem = one.problem();
            if (problem != null) {
                start(problem.kind().word(), "type", problem.type(), "message", problem.message());
                end(problem.lines());
            }
            start("system-out");
            end(one.output());
            xml.writeEndElement();
        }
        xml.writeEndDocument();
        xml.close();
    }

    private static long count(List<Case> cases, Kind kind) {
        return cases.stream()
                .filter(one -> one.problem() != null && one.problem().kind() == kind)
                .count();
    }

    private void start(String element, Object... attributes) throws XMLStreamException {
        xml.writeCharacters("\n");
        xml.writeStartElement(element);
        for (int i = 0; i < attributes.length; i += 2) {
            xml.writeAttribute(attributes[i].toString(), legal(attributes[i + 1].toString()));
        }
    }

    private void end(List<String> lines) throws XMLStreamException {
        xml.writeCharacters(legal(String.join("\n", lines)));
        xml.writeEndElement();
    }

    private static String legal(String text) {
        return NOT_XML.matcher(text).replaceAll("?");
    }
}
