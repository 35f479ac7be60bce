package dev.gfxkiln.document;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.NopAnnotationIntrospector;
import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Makes a record's declared nullness true of what is read: a missing list or map is empty, and any other missing
 * component is an error unless it is {@link Nullable}.
 */
final class RecordNullness extends NopAnnotationIntrospector {
    private static final long serialVersionUID = 1;

    @Override
    public JsonSetter.Value findSetterInfo(Annotated annotated) {
        if (annotated instanceof AnnotatedMember member
                && member.getDeclaringClass().isRecord()) {
            RecordComponent[] components = member.getDeclaringClass().getRecordComponents();
            for (int i = 0; i < components.length; i++) {
                if (member instanceof com.fasterxml.jackson.databind.introspect.AnnotatedParameter parameter
                        ? parameter.getIndex() == i
                        : member.getName().equals(components[i].getName())) {
                    return rule(components[i]);
                }
            }
        }
        return JsonSetter.Value.empty();
    }

    private static JsonSetter.Value rule(RecordComponent component) {
        Class<?> type = component.getType();
        if (type.isPrimitive() || component.getAnnotatedType().isAnnotationPresent(Nullable.class)) {
            return JsonSetter.Value.empty();
        }
        return Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type)
                ? JsonSetter.Value.forValueNulls(Nulls.AS_EMPTY, Nulls.FAIL)
                : JsonSetter.Value.forValueNulls(Nulls.FAIL);
    }
}
