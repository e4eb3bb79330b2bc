/* The context, and a frame from its start to its triangles. */
#include "imgui/shim.h"

static_assert(sizeof(ui_vertex) == sizeof(ImDrawVert) && sizeof(ImDrawIdx) == 2, "");

void ui_create()
{
    ImGui::CreateContext();
    apply_theme(ImGui::GetStyle());
    ImGuiIO &io = ImGui::GetIO();
    io.IniFilename = io.LogFilename = nullptr;
    io.ConfigInputTextCursorBlink = false; /* an idle window draws nothing */
    connect_clipboard(io);
}

void ui_destroy() { ImGui::DestroyContext(); }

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

void ui_each_batch(void (*visit)(void *user, const ui_batch *batch), void *user)
{
    const ImDrawData *data = ImGui::GetDrawData();
    for (int i = 0; i < data->CmdListsCount; i++) {
        const ImDrawList *list = data->CmdLists[i];
        for (const ImDrawCmd &command : list->CmdBuffer) {
            const ImVec4 &clip = command.ClipRect;
            const ui_batch batch = {reinterpret_cast<const ui_vertex *>(list->VtxBuffer.Data),
                                    list->IdxBuffer.Data + command.IdxOffset,
                                    list->VtxBuffer.Size,
                                    static_cast<int>(command.ElemCount),
                                    {clip.x, clip.y, clip.z - clip.x, clip.w - clip.y},
                                    static_cast<unsigned>((uintptr_t)command.GetTexID())};
            if (batch.index_count) visit(user, &batch);
        }
    }
}
