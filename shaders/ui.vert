#version 330 core
/* Points, from the window's top left corner, to clip space. */
uniform vec2 window_points;

layout(location = 0) in vec2 place_point;
layout(location = 1) in vec2 place_texture;
layout(location = 2) in vec4 color;

out vec2 texture_place;
out vec4 tint;

void main()
{
    texture_place = place_texture;
    tint = color;
    gl_Position = vec4(vec2(2, -2) * place_point / window_points + vec2(-1, 1), 0, 1);
}
