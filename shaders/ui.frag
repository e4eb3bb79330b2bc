#version 330 core
/* Text and shapes are a tint through the font atlas. A frame has a white tint, and so shows as the
 * library coloured it. */
uniform sampler2D image;

in vec2 texture_place;
in vec4 tint;

out vec4 color;

void main()
{
    color = tint * texture(image, texture_place);
}
