//! Answering a task's questions so that the answers go together. An earlier question has the say over a later one.

use crate::{Choices, Clip, Flags, Recipe, Setting};

impl Recipe {
    /// Gives the question with these `choices` the answer at `place`, and takes back later answers that cannot go with it.
    pub fn choose(&mut self, choices: Choices, place: usize) {
        let before = self.flags.clone();
        self.flags = self.flags_before(choices);
        self.flags.choose(choices, place);
        for later in self.questions_after(choices) {
            let was_valid = self.is_valid();
            let without = self.flags.clone();
            self.flags.extend(&before.part_of(later));
            if was_valid && !self.is_valid() {
                self.flags = without;
            }
        }
    }

    /// Whether the answer at `place` can go with those to the earlier questions. It can, if something else is amiss anyway.
    pub fn allows(&self, choices: Choices, place: usize) -> bool {
        let unanswered = Self { flags: self.flags_before(choices), ..self.clone() };
        let mut answered = unanswered.clone();
        answered.flags.choose(choices, place);
        answered.is_valid() || !unanswered.is_valid()
    }

    fn is_valid(&self) -> bool {
        self.settings(&Clip::default()).is_ok()
    }

    fn questions_after(&self, choices: Choices) -> impl Iterator<Item = Choices> + use<> {
        let all = self.task.settings().iter().filter_map(Setting::choices);
        all.skip_while(move |other| *other != choices).skip(1)
    }

    /// The flags, without those of this question and of all later ones.
    fn flags_before(&self, choices: Choices) -> Flags {
        let mut flags = self.flags.clone();
        for question in self.questions_after(choices).chain([choices]) {
            flags.clear(question);
        }
        flags
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Task;

    #[test]
    fn whatever_is_chosen_in_whatever_order_makes_a_valid_job() {
        let mut random = fastrand::Rng::with_seed(1);
        let starts = Task::ALL.map(|task| (task, "")).into_iter();
        for (task, preset) in
            starts.chain(["web", "phone", "proxy", "archive"].map(|name| (Task::Convert, name)))
        {
            let mut recipe = Recipe::new(task);
            recipe.set_preset(preset);
            recipe.flags.set("mask", if task == Task::Background { "model.onnx" } else { "" });
            let questions: Vec<_> = task.settings().iter().filter_map(Setting::choices).collect();
            for _ in 0..12 * questions.len() {
                let choices = questions[random.usize(..questions.len())];
                let place = random.usize(..choices.len());
                if recipe.allows(choices, place) {
                    recipe.choose(choices, place);
                    assert_eq!(recipe.flags.chosen(choices), Some(place));
                }
                assert!(recipe.is_valid(), "{recipe:?}");
            }
        }
    }

    #[test]
    fn a_format_takes_back_only_the_answers_that_it_cannot_have() {
        let mut recipe = Recipe::new(Task::Convert);
        let questions: Vec<_> =
            Task::Convert.settings().iter().filter_map(Setting::choices).collect();
        let [format, size, quality] = questions[..] else { panic!("the questions have changed") };
        let prores = format.iter().position(|(answer, _)| answer.starts_with("ProRes")).unwrap();
        recipe.choose(size, 2);
        recipe.choose(quality, 1);
        recipe.choose(format, prores);
        assert_eq!(recipe.flags, Flags::parse("--codec prores --max-size 1080p"));
        assert!(!recipe.allows(quality, 1) && recipe.allows(size, 3));
    }
}
