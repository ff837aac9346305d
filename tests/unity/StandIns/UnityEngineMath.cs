// Stand-ins for Unity's vectors and colours, with the fields that Unity's have. See UnityEngine.cs.
namespace UnityEngine
{
    public struct Vector2
    {
        public float x, y;

        public Vector2(float x, float y) => (this.x, this.y) = (x, y);

        public static Vector2 operator +(Vector2 a, Vector2 b) => new(a.x + b.x, a.y + b.y);
        public static Vector2 operator -(Vector2 a, Vector2 b) => new(a.x - b.x, a.y - b.y);
        public static implicit operator Vector3(Vector2 v) => new(v.x, v.y, 0);
    }

    public struct Rect
    {
        public Vector2 center { get => default; }
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);

        public Vector3 normalized { get => this; }
    }

    public struct Vector2Int
    {
        private int m_X, m_Y;

        public Vector2Int(int x, int y) => (m_X, m_Y) = (x, y);
    }

    public struct Quaternion
    {
        public float x, y, z, w;
    }

    public struct Color
    {
        public float r, g, b, a;
    }
}
