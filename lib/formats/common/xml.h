/* XML as a tree of elements. Names lose their namespace prefix, and entities cannot be declared. */
#ifndef SPIM_FORMATS_XML_H
#define SPIM_FORMATS_XML_H

#include "base/text.h"
#include "spimray/base.h"

typedef struct spim_xml {
    struct spim_xml *parent, *children, *last_child, *next;
    char *text; /* NULL if there is none, or the element has children */
    /* The element's name, then each attribute's name and value, and an empty name at the end. */
    char name[];
} spim_xml;

/* `path` is for messages. */
spim_status spim_xml_parse(const char *text, const char *path, spim_xml **root, spim_error *err);
spim_status spim_xml_load(const char *path, spim_xml **root, spim_error *err);
void spim_xml_destroy(spim_xml *root);

/* All of these take NULL for the element, and give NULL for what is not there. */
const spim_xml *spim_xml_child(const spim_xml *element, const char *name);
/* Down a path such as "Image/Pixels", by the first child of each name. */
const spim_xml *spim_xml_find(const spim_xml *element, const char *path);
/* The next sibling of the same name. */
const spim_xml *spim_xml_next(const spim_xml *element);
const char *spim_xml_attribute(const spim_xml *element, const char *name);
const char *spim_xml_child_text(const spim_xml *element, const char *name);

#define SPIM_XML_EACH(each, parent, name) \
    for (const spim_xml *(each) = spim_xml_child(parent, name); each; (each) = spim_xml_next(each))

#endif
