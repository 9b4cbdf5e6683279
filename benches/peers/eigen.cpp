// The textbook formulas on Eigen, with no checks. Matrices are column-major, as nalgebra's are.
#include <Eigen/Dense>

template <int R, int C> using Matrix = Eigen::Matrix<float, R, C, Eigen::ColMajor | Eigen::DontAlign>;

template <int N, int M> struct Filter {
    Matrix<N, 1> x;
    Matrix<N, N> p, f, q;
    Matrix<M, N> h;
    Matrix<M, M> r;

    // Lazy products are plain loops, which need no heap and are the faster kind at these sizes.
    void step(const Matrix<M, 1>& z) {
        x = f.lazyProduct(x).eval();
        Matrix<N, N> fp = f.lazyProduct(p);
        p = fp.lazyProduct(f.transpose()) + q;
        Matrix<N, M> pht = p.lazyProduct(h.transpose());
        Matrix<M, M> s = h.lazyProduct(pht) + r;
        Matrix<M, M> inverse = Matrix<M, M>::Identity();
        if constexpr (M <= 4) {
            inverse = s.inverse();
        } else {
            // Beyond its closed forms, Eigen's inverse links the heap.
            Eigen::PartialPivLU<Matrix<M, M>> lu(s);
            for (int j = 0; j < M; j++) inverse.col(j) = lu.solve(Matrix<M, 1>::Unit(j));
        }
        Matrix<N, M> k = pht.lazyProduct(inverse);
        Matrix<M, 1> y = z - h.lazyProduct(x);
        x += k.lazyProduct(y);
        Matrix<M, N> hp = h.lazyProduct(p);
        p -= k.lazyProduct(hp);
    }
};

#define STEP(N, M) \
    extern "C" void eigen_step_##N(Filter<N, M>* filter, const Matrix<M, 1>* z) { filter->step(*z); }

STEP(4, 2)
STEP(6, 3)
STEP(9, 3)
STEP(15, 6)
