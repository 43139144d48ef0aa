//! Turns linear moves round: from where a move ends to all the positions where it can start.

use super::clauses::Case;
use super::linear::{Linear, Region, UNKNOWNS, Unknowns};
use super::{Misfit, misfit};
use crate::solver::kernels::sieve::{AXES, Form, Loop, Marking, Point, Ray, Spread};

const TOO_STEEP: &str = "its moves have very large numbers";
const LONGEST_RAY_STEP: i64 = 1 << 10;

/// A case told by its target. The first unknowns are the target's axes, and the rest are free.
#[derive(Clone)]
struct Backward {
    region: Region,
    free: usize,
    /// The axes of the position that moves.
    source: Vec<Linear>,
}

/// All of a game's moves backwards, whatever the box.
#[derive(Default)]
pub struct Inverse {
    axes: usize,
    pub has_row_ray: bool,
    rays: Vec<Ray>,
    leaps: Vec<Point>,
    others: Vec<Backward>,
}

/// The part of a form that depends on the axes.
pub fn on_axes(form: &Linear, axes: usize) -> Form {
    Form { factors: std::array::from_fn(|at| if at < axes { form.factors[at] } else { 0 }), constant: form.constant }
}

/// Whether it is at least 0 wherever the unknowns are.
pub fn is_never_negative(form: &Linear) -> bool {
    form.constant >= 0 && form.factors.iter().all(|&factor| factor >= 0)
}

/// The same integer points, with some forms as the first unknowns. Returns the region, the `carried` forms in the new
/// unknowns, and how many free ones follow the names; `None` if there is no point.
pub fn retold(
    region: &Region,
    unknowns: usize,
    names: &[Linear],
    carried: &[Linear],
) -> Result<Option<(Region, Vec<Linear>, usize)>, Misfit> {
    let mut forms = [names, carried, &region.forms].concat();
    // The new place of each old unknown.
    let mut places = [None; UNKNOWNS];
    let mut named: Unknowns = 0;
    for name in 0..names.len() {
        let form = forms[name];
        let open = form.unknowns() & !named;
        if open == 0 {
            continue;
        }
        let Some(old) = (0..unknowns).find(|&old| open >> old & 1 == 1 && form.factors[old].abs() == 1) else {
            return misfit("a move multiplies the state");
        };
        let sign = form.factors[old];
        let value = Linear::unknown(old).mix(1 + sign, &form, -sign)?;
        forms = forms.iter().map(|form| form.substituted(old, &value)).collect::<Result<_, _>>()?;
        places[old] = Some(name);
        named |= 1 << old;
    }
    let free = unknowns - named.count_ones() as usize;
    if names.len() + free > UNKNOWNS {
        return misfit("a move has too many binders");
    }
    places[..unknowns]
        .iter_mut()
        .filter(|place| place.is_none())
        .zip(names.len()..)
        .for_each(|(place, at)| *place = Some(at));
    for form in &mut forms {
        let old = std::mem::take(&mut form.factors);
        places.iter().zip(old).for_each(|(place, factor)| place.iter().for_each(|&at| form.factors[at] = factor));
    }
    // A name that got no unknown of its own is tied to the others.
    let ties = forms[..names.len()].iter().enumerate();
    let ties = ties.flat_map(|(name, form)| [form.minus(&Linear::unknown(name)), Linear::unknown(name).minus(form)]);
    let (carried, bounds) = forms[names.len()..].split_at(carried.len());
    Ok(Region::of(bounds.iter().copied().map(Ok).chain(ties))?.map(|region| (region, carried.into(), free)))
}

impl Backward {
    fn falls(&self) -> Result<Vec<Linear>, Misfit> {
        self.source.iter().enumerate().map(|(axis, source)| source.minus(&Linear::unknown(axis))).collect()
    }

    /// With how far the first axis that changes falls as its one free unknown, where that can be.
    fn by_distance(self) -> Result<Backward, Misfit> {
        let axes = self.source.len();
        let fall = self.falls()?.into_iter().find(|fall| *fall != Linear::default());
        let Some(fall) = fall.filter(|fall| self.free == 1 && fall.factors[axes].abs() == 1) else { return Ok(self) };
        let names: Vec<Linear> = (0..axes).map(Linear::unknown).chain([fall]).collect();
        Ok(match retold(&self.region, axes + 1, &names, &self.source)? {
            Some((region, source, _)) => Backward { region, free: 1, source },
            None => self,
        })
    }

    /// The forms of the region that a target and a source in the domain do not meet by themselves.
    fn restrictions(&self, domain: &Region, assumed: &[Linear]) -> Result<Vec<Linear>, Misfit> {
        let at_source = domain.forms.iter().map(|form| {
            let mut terms = self.source.iter().zip(form.factors);
            terms.try_fold(Linear::constant(form.constant), |sum, (source, factor)| sum.mix(1, source, factor))
        });
        let given = Region::of(domain.forms.iter().chain(assumed).copied().map(Ok).chain(at_source))?;
        let mut left = Vec::new();
        for form in self.region.forms.iter() {
            if !given.as_ref().map_or(Ok(true), |given| given.implies_any(&[*form]))? {
                left.push(*form);
            }
        }
        Ok(left)
    }

    fn as_leap(&self, domain: &Region) -> Result<Option<Point>, Misfit> {
        let falls = self.falls()?;
        let is_leap = self.free == 0
            && falls.iter().all(|fall| fall.unknowns() == 0)
            && self.restrictions(domain, &[])?.is_empty();
        Ok(is_leap.then(|| std::array::from_fn(|axis| falls.get(axis).map_or(0, |fall| fall.constant))))
    }

    fn as_ray(&self, domain: &Region) -> Result<Option<Ray>, Misfit> {
        let axes = self.source.len();
        let falls = self.falls()?;
        let is_steady = |fall: &Linear| {
            fall.constant == 0 && fall.unknowns() & !(1 << axes) == 0 && fall.factors[axes].abs() <= LONGEST_RAY_STEP
        };
        let moves = Linear::unknown(axes).plus(-1)?;
        if self.free != 1 || !falls.iter().all(is_steady) || !self.region.implies_any(&[moves])? {
            return Ok(None);
        }
        let step: Point = std::array::from_fn(|axis| falls.get(axis).map_or(0, |fall| fall.factors[axes]));
        let mut conditions = self.restrictions(domain, &[moves])?;
        conditions.retain(|form| form.factors[axes] == 0);
        let is_ray = step > [0; AXES] && self.restrictions(domain, &[&conditions[..], &[moves]].concat())?.is_empty();
        Ok(is_ray.then(|| Ray { step, conditions: conditions.iter().map(|form| on_axes(form, axes)).collect() }))
    }

    /// `None` if no move of it lies in the box.
    fn spread(&self, sides: &Point) -> Result<Option<Spread>, Misfit> {
        let axes = self.source.len();
        let cell =
            self.source.iter().zip(sides).try_fold(Linear::default(), |cell, (x, &side)| cell.mix(side, x, 1))?;
        let in_box = self.source.iter().zip(sides).map(|(source, side)| Linear::constant(side - 1).minus(source));
        let Some(mut region) = Region::of(self.region.forms.iter().copied().map(Ok).chain(in_box))? else {
            return Ok(None);
        };
        // The counter that moves the cell least goes innermost, where its marks may share a word.
        let mut counters: Vec<usize> = (axes..axes + self.free).collect();
        counters.sort_by_key(|&counter| cell.factors[counter].unsigned_abs().wrapping_sub(1));
        let mut levels = Vec::new();
        for &counter in &counters {
            let bounds: Vec<Linear> = region.forms.iter().copied().filter(|form| form.factors[counter] != 0).collect();
            if ![1, -1].iter().all(|&sign| bounds.iter().any(|form| form.factors[counter].signum() == sign)) {
                return misfit("a binder has no end");
            }
            levels.push((counter, bounds));
            let Some(shadow) = region.shadow(counter)? else { return Ok(None) };
            region = shadow;
        }
        levels.reverse();
        // No value may overflow, however loose these bounds on the unknowns are.
        let mut sizes = [0; UNKNOWNS];
        sizes[..axes].copy_from_slice(&sides[..axes]);
        let size = |form: &Linear, sizes: &[i64; UNKNOWNS]| {
            let size = Linear { factors: form.factors.map(i64::abs), constant: form.constant.abs() }.at(sizes);
            if size < 1 << 58 { Ok(size as i64 + 1) } else { misfit(TOO_STEEP) }
        };
        region.forms.iter().try_for_each(|form| size(form, &sizes).map(drop))?;
        for (counter, bounds) in &levels {
            sizes[*counter] = bounds.iter().try_fold(0, |most, form| Ok(size(form, &sizes)?.max(most)))?;
        }
        let values: Vec<Linear> = levels.iter().flat_map(|level| level.1.iter().copied()).chain([cell]).collect();
        let mut first = 0;
        let loops = levels.iter().map(|(counter, bounds)| {
            let factors = values.iter().map(|form| form.factors[*counter]).enumerate();
            let mut own: Vec<(usize, i64)> = factors.skip(first).filter(|term| term.1 != 0).collect();
            first += bounds.len();
            let changes = own.split_off(bounds.len());
            Loop { bounds: own, changes }
        });
        let can_fail = |form: &&Linear| {
            !is_never_negative(form)
                && form.at(&std::array::from_fn(|at| if form.factors[at] < 0 { sizes[at] - 1 } else { 0 })) < 0
        };
        let moves_bounds = |sign: i64| match &levels[..] {
            [.., (outer, _), (_, bounds)] => bounds.iter().any(|form| form.factors[*outer].signum() == sign),
            _ => false,
        };
        Ok(Some(Spread {
            is_monotone: !(moves_bounds(1) && moves_bounds(-1)),
            conditions: region.forms.iter().filter(can_fail).map(|form| on_axes(form, axes)).collect(),
            starts: values.iter().map(|form| on_axes(form, axes)).collect(),
            loops: loops.collect(),
        }))
    }
}

impl Inverse {
    /// Each case must lead to one position that is lower in dictionary order. `order` gives the field of each axis.
    pub fn new(cases: &[Case], order: &[usize], domain: &Region) -> Result<Inverse, Misfit> {
        let axes = order.len();
        let fields: Vec<Linear> = order.iter().map(|&field| Linear::unknown(field)).collect();
        let domain = retold(domain, axes, &fields, &[])?.map(|retold| retold.0).unwrap_or_default();
        let mut inverse = Inverse { axes, ..Inverse::default() };
        for case in cases {
            let target: Vec<Linear> = order.iter().map(|&field| case.parts[0].fields[field]).collect();
            let Some((region, source, free)) = retold(&case.region, case.unknowns, &target, &fields)? else { continue };
            let backward = Backward { region, free, source }.by_distance()?;
            if !backward.region.forms.iter().chain(&backward.source).all(is_moderate) {
                return misfit(TOO_STEEP);
            }
            match (backward.as_leap(&domain)?, backward.as_ray(&domain)?) {
                (Some(leap), _) => inverse.leaps.push(leap),
                (_, Some(ray)) if ray.step[..axes - 1].iter().any(|&length| length != 0) => {
                    inverse.rays.extend((!inverse.rays.contains(&ray)).then_some(ray));
                }
                (_, Some(ray)) if ray.step[axes - 1] == 1 && ray.conditions.is_empty() => inverse.has_row_ray = true,
                _ => inverse.others.push(backward),
            }
        }
        inverse.leaps.sort_unstable();
        inverse.leaps.dedup();
        Ok(inverse)
    }

    /// How many cases must be worked out afresh for each box.
    pub fn spreads(&self) -> usize {
        self.others.len()
    }

    pub fn marking(&self, sides: &Point) -> Result<Marking, Misfit> {
        Ok(Marking {
            axes: self.axes,
            has_row_ray: self.has_row_ray,
            rays: self.rays.clone(),
            leaps: self.leaps.clone(),
            spreads: self
                .others
                .iter()
                .filter_map(|other| other.spread(sides).transpose())
                .collect::<Result<_, _>>()?,
        })
    }
}

/// Whether it is far from overflowing in any box.
pub fn is_moderate(form: &Linear) -> bool {
    form.factors.iter().all(|factor| factor.abs() <= 1 << 20) && form.constant.abs() <= 1 << 50
}
