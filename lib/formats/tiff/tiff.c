/* A TIFF file as an input: finding its flavour. */
#include "formats/common/record.h"
#include "formats/tiff/image.h"
#include "os/path.h"

static spim_tiff_flavour *const flavours[] = {spim_describe_micromanager, spim_describe_ome,
                                              spim_describe_lsm,          spim_describe_stk,
                                              spim_describe_scanimage,    spim_describe_plain};

/* Voxels are taken as they are stored, as ImageJ, tifffile and the labels made with them do. */
static void say_what_is_passed_over(const spim_raw_directory *first,
                                    const spim_open_request *request)
{
    const uint64_t orientation = spim_raw_find(first, TIFFTAG_ORIENTATION).first;
    const spim_raw_tag shades = spim_raw_find(first, TIFFTAG_PHOTOMETRIC);
    if (orientation > ORIENTATION_TOPLEFT && orientation <= ORIENTATION_LEFTBOT)
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' has the TIFF orientation %d, which is passed over: row 0 is at the top, so "
                 "the specimen may be %s",
                 request->path, (int)orientation,
                 orientation == ORIENTATION_BOTRIGHT || orientation == ORIENTATION_RIGHTTOP ||
                         orientation == ORIENTATION_LEFTBOT
                     ? "turned"
                     : "mirrored");
    if (spim_path_ends_with(request->path, ".vsi"))
        spim_log(request->logger, SPIM_LOG_WARNING,
                 "'%s' is an Olympus VSI, whose TIFF pages may be only previews; for its "
                 "images, " SPIM_BFCONVERT,
                 request->path);
    if (shades.count && shades.first == PHOTOMETRIC_MINISWHITE)
        spim_log(request->logger, SPIM_LOG_NOTE,
                 "'%s' asks for 0 to be white; its values are kept, and high ones are shown bright",
                 request->path);
}

static spim_status describe_as(spim_tiff_set *set, spim_tiff_file *tiff, bool as_plain,
                               const spim_open_request *request, spim_tiff_image *image,
                               spim_error *err)
{
    spim_tiff_lease lease;
    spim_raw_directory raw;
    spim_status status = spim_tiff_borrow(tiff, &lease, err);
    if (!status) status = spim_raw_first(lease.file, &raw, err);
    if (!status && !request->level && !request->series) say_what_is_passed_over(&raw, request);
    spim_tiff_look look = {request, set, tiff, lease.file, &raw};
    /* The first directory may hold megabytes of XML, which later series have no need of. */
    const bool is_known = !as_plain && (set->ome || set->micromanager);
    if (!status && !is_known && !spim_tiff_visit(&lease, raw.offset, NULL))
        look.first = lease.handle->tiff;
    for (int i = as_plain ? SPIM_COUNT(flavours) - 1 : 0;
         !status && !image->info.format && i < SPIM_COUNT(flavours); i++)
        status = flavours[i](&look, image, err);
    spim_tiff_give_back(&lease);
    return status;
}

spim_status spim_tiff_describe(spim_tiff_set *set, spim_tiff_file *tiff, bool as_plain,
                               const spim_open_request *request, spim_tiff_image *image,
                               spim_error *err)
{
    SPIM_TRY(describe_as(set, tiff, as_plain, request, image, err));
    if (image->info.series_count <= 1 && !image->spans_files)
        image->record = spim_tiff_record(tiff);
    if (!as_plain) return SPIM_OK;
    /* The voxel size and the position hold, whatever becomes of the axes. */
    spim_open_request quiet = *request;
    quiet.logger = &(spim_logger){0};
    spim_tiff_image own = {0};
    describe_as(set, tiff, false, &quiet, &own, NULL);
    for (int axis = 0; axis < 3; axis++)
        if (own.info.voxel_size_um[axis] > 0)
            image->info.voxel_size_um[axis] = own.info.voxel_size_um[axis];
    image->origin_kind = own.origin_kind;
    image->origin = own.origin;
    spim_tiff_image_clear(&own);
    return SPIM_OK;
}

json_t *spim_tiff_record(spim_tiff_file *tiff)
{
    spim_tiff_lease lease;
    spim_raw_directory raw;
    json_t *record = NULL;
    if (!spim_tiff_borrow(tiff, &lease, NULL) && !spim_raw_first(lease.file, &raw, NULL) &&
        !spim_tiff_visit(&lease, raw.offset, NULL))
        record = spim_record_in(spim_tiff_text(lease.handle->tiff, TIFFTAG_IMAGEDESCRIPTION));
    spim_tiff_give_back(&lease);
    return record;
}

static spim_status tiff_open(const spim_open_request *request, spim_source **out, spim_error *err)
{
    spim_tiff_set *set;
    spim_tiff_file *tiff;
    SPIM_TRY(spim_tiff_set_of(request->input, &set, err));
    SPIM_TRY(spim_tiff_set_file(set, request->path, &tiff, err));
    spim_tiff_image image = {0};
    spim_status status =
        spim_tiff_describe(set, tiff, request->input->input_axes, request, &image, err);
    if (!status) status = spim_tiff_stack_open(&image, request, out, err);
    spim_tiff_image_clear(&image);
    return status;
}

static bool tiff_probe(const char head[SPIM_PROBE_BYTES])
{
    static const char magics[][4] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (int i = 0; i < SPIM_COUNT(magics); i++)
        if (memcmp(head, magics[i], sizeof magics[i]) == 0) return true;
    return false;
}

const spim_format_row spim_format_tiff = {"TIFF", tiff_probe, .open = tiff_open, SPIM_TAKES_AXES};
