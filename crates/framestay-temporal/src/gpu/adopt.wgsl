// Corrects the picture that a model has made, where that has a cut or a title. An invocation takes one sample.

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let component = plan.components[id.z];
    let place = vec2i(id.xy);
    if any(place >= component.image.size) {
        return;
    }
    let earlier = at(within(moment.pairs[0].x, component.image), place);
    let later = at(within(moment.pairs[0].y, component.image), place);
    let made = address(within(plan.result, component.image), place);
    if is_lost_whole() {
        heap[made] = select(earlier, later, moment.phase > 0.5);
    } else if at(titles(), place * component.subsampling) > 0.0 {
        heap[made] = mix(earlier, later, moment.phase);
    }
}
