/* Parses the text as the metadata of a Luxendo Image. */
#include "formats/tree/luxendo.h"

#include "fuzz.h"

spim_status fuzz_luxendo(const fuzz_input *input, spim_error *err)
{
    const spim_luxendo_metadata about = spim_luxendo_parse(input->text);
    if (!about.is_read) return spim_fail(err, SPIM_ERR_FORMAT, "it is no such metadata");
    fuzz_require(!about.is_placed ||
                     spim_affine_invert(&about.sample_from_voxel, &(spim_affine){0}),
                 "a volume has a place", about.channel.text);
    fuzz_say("channel '%s' at %g s", about.channel.text, about.seconds);
    return SPIM_OK;
}
