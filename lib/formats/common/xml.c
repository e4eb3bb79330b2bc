#include "formats/common/xml.h"

#include <expat.h>
#include <stdlib.h>

#include "formats/common/store.h"

enum { LONGEST_TEXT = 1 << 20 }; /* longer ones are pixels in base64, and are cut */

typedef struct {
    XML_Parser parser;
    spim_xml *root, *open;
    char *text;
    size_t text_length;
    const char *problem;
} builder;

static void stop(builder *self, const char *problem)
{
    self->problem = problem;
    XML_StopParser(self->parser, XML_FALSE);
}

static char *append(char *to, const char *text)
{
    size_t bytes = strlen(text) + 1;
    return (char *)memcpy(to, text, bytes) + bytes;
}

static void begin_element(void *user, const char *name, const char **attributes)
{
    builder *self = user;
    if (self->problem) return;
    if (strchr(name, ':')) name = strchr(name, ':') + 1;
    size_t bytes = sizeof(spim_xml) + strlen(name) + 2;
    for (const char **word = attributes; *word; word++) bytes += strlen(*word) + 1;
    spim_xml *element = calloc(1, bytes);
    if (!element) {
        stop(self, "memory ran out");
        return;
    }
    char *end = append(element->name, name);
    for (const char **word = attributes; *word; word++) end = append(end, *word);

    spim_xml *parent = element->parent = self->open;
    if (!parent) self->root = element;
    if (parent) *(parent->children ? &parent->last_child->next : &parent->children) = element;
    if (parent) parent->last_child = element;
    self->open = element;
    self->text_length = 0;
}

static void take_text(void *user, const char *text, int length)
{
    builder *self = user;
    size_t bytes = spim_size_min((size_t)length, LONGEST_TEXT - self->text_length);
    memcpy(self->text + self->text_length, text, bytes);
    self->text_length += bytes;
}

static void end_element(void *user, const char *name)
{
    (void)name;
    builder *self = user;
    if (self->problem) return;
    self->text[self->text_length] = '\0';
    const char *text = self->open->children ? "" : spim_trim(self->text);
    if (*text && !(self->open->text = spim_text_copy(text))) stop(self, "memory ran out");
    self->open = self->open->parent;
}

static void refuse_declarations(void *user, const char *name, const char *system_id,
                                const char *public_id, int has_declarations)
{
    (void)name, (void)system_id, (void)public_id;
    if (has_declarations)
        stop(user, "it has a DOCTYPE that may declare entities, which are refused");
}

static spim_status parse_as(const char *encoding, const char *text, const char *path,
                            spim_xml **root, spim_error *err)
{
    builder self = {.parser = XML_ParserCreate(encoding), .text = malloc(LONGEST_TEXT + 1)};
    spim_status status = self.parser && self.text ? SPIM_OK : spim_fail_memory(err, "XML");
    if (!status) {
        XML_SetUserData(self.parser, &self);
        XML_SetElementHandler(self.parser, begin_element, end_element);
        XML_SetCharacterDataHandler(self.parser, take_text);
        XML_SetStartDoctypeDeclHandler(self.parser, refuse_declarations);
        int length = (int)spim_size_min(strlen(text), SPIM_LARGEST_METADATA);
        if (XML_Parse(self.parser, text, length, true) != XML_STATUS_OK)
            status = spim_fail(
                err, SPIM_ERR_FORMAT, "the XML in '%s' cannot be read: %s, in line %lu", path,
                self.problem ? self.problem : XML_ErrorString(XML_GetErrorCode(self.parser)),
                (unsigned long)XML_GetCurrentLineNumber(self.parser));
    }
    if (status) spim_xml_destroy(self.root);
    *root = status ? NULL : self.root;
    free(self.text);
    XML_ParserFree(self.parser);
    return status;
}

spim_status spim_xml_parse(const char *text, const char *path, spim_xml **root, spim_error *err)
{
    text += strspn(text, " \t\r\n");
    spim_status status = parse_as(NULL, text, path, root, err);
    /* Programs on Windows write a Latin-1 µ, whatever they declare. */
    return status && parse_as("ISO-8859-1", text, path, root, NULL) ? status : SPIM_OK;
}

spim_status spim_xml_load(const char *path, spim_xml **root, spim_error *err)
{
    *root = NULL;
    spim_bytes text;
    SPIM_TRY(spim_path_load(path, SPIM_LARGEST_METADATA, &text, err));
    spim_status status = spim_xml_parse(text.data, path, root, err);
    free(text.data);
    return status;
}

/* Without recursion, since a file chooses the depth. */
void spim_xml_destroy(spim_xml *root)
{
    while (root) {
        spim_xml *element = root;
        if (element->children) {
            root = element->children;
            element->children = NULL;
            continue;
        }
        root = element->next ? element->next : element->parent;
        free(element->text);
        free(element);
    }
}

static const spim_xml *first_named(const spim_xml *element, const char *name)
{
    while (element && strcmp(element->name, name) != 0) element = element->next;
    return element;
}

const spim_xml *spim_xml_child(const spim_xml *element, const char *name)
{
    return element ? first_named(element->children, name) : NULL;
}

const spim_xml *spim_xml_find(const spim_xml *element, const char *path)
{
    spim_phrase names;
    spim_format(names.text, sizeof names.text, "%s", path);
    for (char *rest = names.text; rest;) element = spim_xml_child(element, spim_split(&rest, '/'));
    return element;
}

const spim_xml *spim_xml_next(const spim_xml *element)
{
    return element ? first_named(element->next, element->name) : NULL;
}

const char *spim_xml_attribute(const spim_xml *element, const char *name)
{
    if (!element) return NULL;
    for (const char *key = element->name + strlen(element->name) + 1; *key;) {
        const char *value = key + strlen(key) + 1;
        if (strcmp(key, name) == 0) return value;
        key = value + strlen(value) + 1;
    }
    return NULL;
}

const char *spim_xml_child_text(const spim_xml *element, const char *name)
{
    const spim_xml *child = spim_xml_child(element, name);
    return child ? child->text : NULL;
}
