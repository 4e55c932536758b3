//! What each action does, and what the player then says.

use super::Player;
use crate::controls::clock;
use crate::session::{Section, Session, is_subtitle_file};
use crate::{Action, Surface, Volume, render};
use egui::vec2;
use framestay::{Result, Size, Speed};
use std::time::{Duration, Instant};

/// The speeds that the keys step through, in percent.
const SPEEDS: [u32; 12] = [10, 25, 50, 75, 90, 100, 110, 125, 150, 200, 300, 400];

fn percent(speed: Speed) -> f64 {
    100.0 * speed.fraction().value()
}

/// The speed so many `steps` above this one, or below it. Past the last step it stays.
fn stepped(speed: Speed, steps: i32) -> Speed {
    let all = SPEEDS.into_iter().filter_map(|percent| Speed::new(percent, 100));
    let further = steps.unsigned_abs() as usize;
    let reached = if steps > 0 {
        all.filter(|&other| percent(other) > percent(speed)).take(further).last()
    } else {
        all.rev().filter(|&other| percent(other) < percent(speed)).take(further).last()
    };
    reached.unwrap_or(speed)
}

fn set_speed(session: &mut Session, speed: Speed) -> String {
    session.set_speed(speed);
    format!("Speed {:.0}%", percent(speed))
}

/// The title, with its place in a list of several.
fn file_name(session: &Session) -> String {
    let title = &session.media().title;
    match session.playlist.files.len() {
        1 => title.clone(),
        count => format!("{} of {count}: {title}", session.playlist.place + 1),
    }
}

impl Player {
    pub fn act(&mut self, action: Action) {
        self.is_stale = true;
        let message = self.control_playing(&action).or_else(|| self.control_order(&action));
        let message = message.or_else(|| self.control_tracks(&action));
        let message = message.or_else(|| self.control_looks(&action));
        if let Some(message) = message {
            self.tell(message);
        }
    }

    fn control_playing(&mut self, action: &Action) -> Option<Result<String>> {
        let session = &mut self.session;
        let now = Instant::now();
        let mut message = None;
        match *action {
            Action::TogglePause => session.set_paused(!session.transport.is_paused()),
            Action::SeekTo(time) => session.seek_to(time),
            Action::SeekBy(seconds) => session.seek_by(seconds),
            Action::Chapter(by) => {
                message = Some(session.skip_chapters(by).unwrap_or("No more chapters".into()))
            }
            Action::SpeedBy(steps) => {
                message = Some(set_speed(session, stepped(session.speed, steps)))
            }
            Action::NormalSpeed => message = Some(set_speed(session, Speed::NORMAL)),
            Action::ShowProgress => {}
            Action::Step(frames) => {
                session.step(frames);
                return None;
            }
            _ => return None,
        }
        self.controls.reveal(now);
        message.map(Ok)
    }

    /// Acts on what decides which file or section comes next.
    fn control_order(&mut self, action: &Action) -> Option<Result<String>> {
        let session = &mut self.session;
        Some(match action {
            Action::NextFile | Action::PreviousFile => {
                let has_moved = session.skip_files(*action == Action::NextFile);
                has_moved.map(
                    |has_moved| if has_moved { file_name(session) } else { "No more files".into() },
                )
            }
            Action::Open(path) if !is_subtitle_file(path) => session.open(path).map(|()| {
                self.view.reset();
                file_name(session)
            }),
            Action::Append(path) if !is_subtitle_file(path) => {
                session.append(path).map(|()| file_name(session))
            }
            Action::ToggleLoop => {
                session.options.loops ^= true;
                Ok(if session.options.loops { "Loop on" } else { "Loop off" }.into())
            }
            Action::MarkSection => {
                session.mark_section();
                Ok(match &session.section {
                    Section::None => "A-B loop off".into(),
                    Section::Begun(first) => format!("A-B loop from {}", clock(first.start)),
                    Section::Looping(times) => {
                        format!("A-B loop from {} to {}", clock(times.start), clock(times.end))
                    }
                })
            }
            _ => return None,
        })
    }

    fn control_tracks(&mut self, action: &Action) -> Option<Result<String>> {
        let session = &mut self.session;
        let subtitles =
            |session: &Session| format!("Subtitles {}", session.captions.selection.describe());
        let set_volume = |session: &mut Session, volume: i32| {
            session.options.volume = Volume(volume.clamp(0, 100));
            session.is_muted = false;
            Ok(format!("Volume {}%", session.options.volume.0))
        };
        Some(match action {
            Action::VolumeBy(change) => set_volume(session, session.options.volume.0 + change),
            Action::Volume(volume) => set_volume(session, *volume),
            Action::ToggleMute => {
                session.is_muted ^= true;
                Ok(if session.is_muted {
                    "Muted".into()
                } else {
                    format!("Volume {}%", session.options.volume.0)
                })
            }
            Action::NextVideo => session.next_video().map(|track| format!("Video {track}")),
            Action::NextAudio => {
                session.next_audio();
                Ok(format!("Audio {}", session.audio.describe()))
            }
            Action::NextSubtitles(by) => {
                session.captions.selection.cycle(*by);
                session.load_subtitles().map(|()| subtitles(session))
            }
            Action::ToggleSubtitles => {
                session.captions.are_hidden ^= true;
                Ok(if session.captions.are_hidden {
                    "Subtitles hidden".into()
                } else {
                    subtitles(session)
                })
            }
            Action::DelayAudio(by) => {
                session.delay_audio(*by);
                Ok(format!("Audio delay {} ms", session.options.audio_delay))
            }
            Action::DelaySubtitles(by) => {
                session.options.subtitle_delay = session.options.subtitle_delay.saturating_add(*by);
                Ok(format!("Subtitle delay {} ms", session.options.subtitle_delay))
            }
            Action::Open(path) | Action::Append(path) if is_subtitle_file(path) => {
                session.open_subtitles(path).map(|()| subtitles(session))
            }
            _ => return None,
        })
    }

    fn control_looks(&mut self, action: &Action) -> Option<Result<String>> {
        let view = &mut self.view;
        let controls = &mut self.controls;
        let middle = (view.window / 2.0).to_pos2();
        match *action {
            Action::Zoom(factor) => view.zoom_by(factor, middle),
            Action::ActualSize => view.zoom_to(1.0, middle),
            Action::Fit | Action::Recentre => view.reset(),
            Action::CopyView => return Some(Ok(self.copy_view(None))),
            Action::CopyTimedView => {
                let time = self.session.shown().unwrap_or_default().start;
                return Some(Ok(self.copy_view(Some(time))));
            }
            Action::Pan(x, y) => view.pan(-vec2(x, y) * view.window),
            Action::MoveDivider(by) => view.divider = (view.divider + by).clamp(0.0, 1.0),
            Action::ToggleHelp => controls.shows_help ^= true,
            Action::ToggleStatistics => controls.shows_statistics ^= true,
            Action::ToggleTimecode => controls.shows_timecode ^= true,
            Action::Escape if controls.shows_help || controls.shows_statistics => {
                controls.shows_help = false;
                controls.shows_statistics = false;
            }
            Action::Escape => self.is_full_screen = false,
            Action::ToggleFullScreen => self.is_full_screen ^= true,
            Action::SaveFrame => return self.screenshots.save_frame(&self.session).err().map(Err),
            Action::SaveWindow => return self.save_window(),
            Action::Quit => self.has_quit = true,
            _ => {}
        }
        None
    }

    /// Copies the view, after a `time` if there is one, and returns what to say.
    fn copy_view(&mut self, time: Option<Duration>) -> String {
        if !self.view.is_spherical {
            return "This video is flat, and has no view to copy".into();
        }
        // Rounded down, so that a cut at that time takes the frame that is shown.
        let time = time
            .map(|time| format!("{}.{:03} ", time.as_secs(), time.subsec_millis()))
            .unwrap_or_default();
        let text = self.copied.insert(format!("{time}{:.1}", self.view.look));
        format!("Copied {text}")
    }

    fn save_window(&mut self) -> Option<Result<String>> {
        if self.renderer.shows_hdr() {
            return Some(Ok(
                "The window is HDR, which a PNG cannot hold; s saves the frame as SDR".into(),
            ));
        }
        let size = Size::new(self.view.window.x as u32, self.view.window.y as u32);
        let target = render::texture(self.renderer.gpu(), size, Surface::PLAIN.format);
        let drawn = self.renderer.draw(&target, Surface::PLAIN, &self.view);
        let pixels = drawn.and_then(|()| render::read(self.renderer.gpu(), &target));
        let video = &self.session.media().path;
        pixels
            .map(|pixels| self.screenshots.save_window(video, pixels, size, &self.session.wake))
            .err()
            .map(Err)
    }
}
