//! What a user can ask of the player.

use std::path::PathBuf;
use std::time::Duration;

/// One thing that a key, a control or a script asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Pause, or play.
    TogglePause,
    /// Go to a time.
    SeekTo(Duration),
    /// Go on or back by so many seconds.
    SeekBy(i32),
    /// Pause, and go on or back by so many frames.
    Step(i32),
    /// Go on or back by so many chapters.
    Chapter(i32),
    /// Play the next file of the list.
    NextFile,
    /// Play the one before.
    PreviousFile,
    /// Begin the list again after its end, or stop doing so.
    ToggleLoop,
    /// Mark one end of an A-B loop, or end the loop that is marked.
    MarkSection,
    /// Play faster by so many steps, or slower.
    SpeedBy(i32),
    /// Play at the file's own speed.
    NormalSpeed,
    /// Make the audio so many milliseconds later.
    DelayAudio(i32),
    /// Make the subtitles so many milliseconds later.
    DelaySubtitles(i32),
    /// Change the volume by so many points of 100.
    VolumeBy(i32),
    /// Make it so many.
    Volume(i32),
    /// Turn the audio off or on, without losing the volume.
    ToggleMute,
    /// Take the next video track.
    NextVideo,
    /// Take the next audio track, or none after the last.
    NextAudio,
    /// Go on or back through the subtitles.
    NextSubtitles(i32),
    /// Hide or show them.
    ToggleSubtitles,
    /// Enlarge by a factor.
    Zoom(f32),
    /// Give each of the picture's pixels one of the window's.
    ActualSize,
    /// Fit the picture into the window again.
    Fit,
    /// Look further right and down, by shares of the window.
    Pan(f32, f32),
    /// Look straight ahead in spherical video again.
    Recentre,
    /// Copy the current view of spherical video, as `--view` takes it.
    CopyView,
    /// Copy the current view with its time, as a line for a file of timed views.
    CopyTimedView,
    /// Move the divider by a share of the window.
    MoveDivider(f32),
    /// Fill the screen, or stop doing so.
    ToggleFullScreen,
    /// Close what lies over the picture, or else leave full screen.
    Escape,
    /// Save the frame at its own size.
    SaveFrame,
    /// Save the window as it looks.
    SaveWindow,
    /// Show the seek bar for a moment.
    ShowProgress,
    /// Show or hide the keys.
    ToggleHelp,
    /// Show or hide the statistics.
    ToggleStatistics,
    /// Show or hide the frame's number and timecode.
    ToggleTimecode,
    /// Play another file or a folder, or show a file of subtitles.
    Open(PathBuf),
    /// Add a file or a folder to the end of the list.
    Append(PathBuf),
    /// End.
    Quit,
}
