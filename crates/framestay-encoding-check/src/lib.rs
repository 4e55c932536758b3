//! The tests that every standard of `framestay-encoding` must pass, with their clips and their harness, and the
//! benchmark of its kernels.

pub mod benchmark;
pub mod clips;
pub mod harness;
pub mod stream;

#[doc(hidden)]
pub mod conformance;
#[doc(hidden)]
pub mod gops;
#[doc(hidden)]
pub mod headers;
#[doc(hidden)]
pub mod kernels;
#[doc(hidden)]
pub mod quality;
#[doc(hidden)]
pub mod rate;
#[doc(hidden)]
pub mod shaders;

/// Declares all the shared tests, for the [`Harness`](harness::Harness) in the static of this name.
#[macro_export]
macro_rules! shared_tests {
    ($harness:ident) => {
        $crate::shared_tests! {
            $harness:
            conformance {
                ffmpeg_makes_the_same_frames_for_any_size_content_and_options,
                so_it_does_at_the_longest_sides,
                so_it_does_once_the_numbers_of_pictures_have_wrapped_around,
                #[ignore = "needs an NVIDIA GPU"]
                nvdec_makes_the_same_frames,
                #[ignore = "needs an NVIDIA GPU"]
                the_largest_picture_decodes_alike_even_when_it_is_noise,
            }
            gops {
                a_cut_begins_a_gop_and_a_flash_a_fade_a_pan_scrolling_or_noise_does_not,
                forced_keyframes_come_where_they_are_asked_for_and_the_interval_counts_from_them,
                a_decoder_can_start_at_every_keyframe,
                pictures_are_reordered_as_far_as_is_stated_and_no_further,
            }
            headers {
                ffprobe_finds_the_size_colour_and_rate,
            }
            kernels {
                they_decide_as_the_reference_does_for_any_size_content_and_options,
                so_they_do_once_buffers_are_used_again_and_groups_overlap,
                leaving_out_the_decoding_of_pictures_that_nothing_needs_changes_no_byte,
            }
            quality {
                every_frame_of_any_content_is_near_its_source_and_nearer_at_a_lower_crf,
                black_stays_exactly_black_in_a_few_bytes,
                motion_and_fades_cost_far_less_than_new_pictures,
                more_effort_makes_a_smaller_file,
            }
            rate {
                a_bitrate_is_met_within_five_percent,
                under_a_cap_the_buffer_never_runs_dry_even_across_segments,
                a_cap_that_is_never_reached_takes_nothing_away,
                a_cap_that_cannot_be_kept_is_said_to_be_broken,
            }
            shaders {
                shaders_translate_to_hlsl_and_msl,
                each_needs_no_optional_feature_and_no_more_than_the_limits_of_every_device,
            }
        }
    };
    ($harness:ident: $($module:ident { $($(#[$attribute:meta])* $test:ident,)+ })+) => {
        $(mod $module {
            $(#[test]
            $(#[$attribute])*
            fn $test() {
                $crate::$module::$test(&super::$harness);
            })+
        })+
    };
}
