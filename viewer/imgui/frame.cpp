/* The context, and a frame from its start to the screen. */
#include "imgui/shim.h"

#include <cmath>
#include <initializer_list>

bool ui_create(SDL_Window *window, SDL_GLContext gl)
{
    ImGui::CreateContext();
    apply_theme(ImGui::GetStyle());
    ImGuiIO &io = ImGui::GetIO();
    io.IniFilename = io.LogFilename = nullptr;
    io.ConfigInputTextCursorBlink = false; /* an idle window draws nothing */
    return ImGui_ImplSDL2_InitForOpenGL(window, gl) &&
           ImGui_ImplOpenGL3_Init("#version 330 core") && ImGui_ImplOpenGL3_CreateDeviceObjects();
}

void ui_destroy()
{
    if (!ImGui::GetCurrentContext()) return;
    if (ImGui::GetIO().BackendRendererUserData) ImGui_ImplOpenGL3_Shutdown();
    ImGui_ImplSDL2_Shutdown();
    ImGui::DestroyContext();
}

void ui_frame_begin(ui_point size, double elapsed, bool pointer_rests)
{
    ImGuiIO &io = ImGui::GetIO();
    io.DisplaySize = vec(size);
    /* A pause between frames must not count as a key held down. */
    io.DeltaTime = static_cast<float>(SDL_clamp(elapsed, 1e-6, 0.05));
    input.pointer_rests = pointer_rests;
    ImGui::NewFrame();
}

void ui_frame_end()
{
    ImGui::Render();
    input.pointer_before = input.pointer;
    input.escaped = false;
}

template <typename T> static void digest(uint64_t &hash, const T *items, int count)
{
    for (size_t at = 0; at < static_cast<size_t>(count) * sizeof(T); at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, reinterpret_cast<const char *>(items) + at, sizeof word);
        hash = (hash ^ hash >> 29 ^ word) * 0x9E3779B97F4A7C15u;
    }
}

uint64_t ui_frame_hash()
{
    const ImDrawData *data = ImGui::GetDrawData();
    uint64_t hash = 1;
    for (int i = 0; i < data->CmdListsCount; i++) {
        const ImDrawList *list = data->CmdLists[i];
        digest(hash, list->VtxBuffer.Data, list->VtxBuffer.Size);
        for (const ImDrawCmd &command : list->CmdBuffer) digest(hash, &command.ClipRect, 1);
    }
    return hash;
}

/* The back end gets pixels. It would round points down, and so lose a row of a picture. */
void ui_frame_paint(const int size[2], float scale)
{
    ImDrawData *data = ImGui::GetDrawData();
    data->DisplaySize = {static_cast<float>(size[0]), static_cast<float>(size[1])};
    for (int i = 0; i < data->CmdListsCount; i++) {
        for (ImDrawVert &vertex : data->CmdLists[i]->VtxBuffer)
            vertex.pos = {vertex.pos.x * scale, vertex.pos.y * scale};
        for (ImDrawCmd &command : data->CmdLists[i]->CmdBuffer) {
            ImVec4 &clip = command.ClipRect;
            for (float *edge : {&clip.x, &clip.y, &clip.z, &clip.w}) *edge = roundf(*edge * scale);
        }
    }
    ImGui_ImplOpenGL3_RenderDrawData(data);
}
