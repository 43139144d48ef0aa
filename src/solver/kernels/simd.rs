//! The kernels' inner loops. Each is written once, in a form that the compiler turns into vector code, and built
//! twice: for any processor, and for one with AVX2.

/// Defines a function that runs with AVX2 where the processor has it. Tests can ask for the portable build.
macro_rules! vectorised {
    ($(#[$doc:meta])* $visibility:vis fn $name:ident $(<$generic:ident: $bound:path>)? ($($argument:ident: $ty:ty),* $(,)?) -> $result:ty $body:block) => {
        $(#[$doc])*
        #[inline]
        #[allow(unsafe_code)]
        $visibility fn $name $(<$generic: $bound>)? ($($argument: $ty),*) -> $result {
            #[inline(always)]
            fn portable $(<$generic: $bound>)? ($($argument: $ty),*) -> $result $body

            #[cfg(target_arch = "x86_64")]
            if $crate::solver::kernels::simd::has_avx2() {
                #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
                fn wide $(<$generic: $bound>)? ($($argument: $ty),*) -> $result {
                    portable($($argument),*)
                }
                // SAFETY: the processor has these features, as just detected.
                return unsafe { wide($($argument),*) };
            }
            portable($($argument),*)
        }
    };
}
pub(super) use vectorised;

#[cfg(test)]
thread_local! {
    pub static PORTABLE: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

#[cfg(target_arch = "x86_64")]
#[inline]
pub fn has_avx2() -> bool {
    #[cfg(test)]
    if PORTABLE.get() {
        return false;
    }
    use std::arch::is_x86_feature_detected as has;
    has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt")
}
