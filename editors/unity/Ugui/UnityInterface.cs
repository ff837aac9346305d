#nullable enable
using System.Collections.Generic;
using System.Linq;
using UnityEngine;
using UnityEngine.EventSystems;
using UnityEngine.Scripting;
using UnityEngine.UI;

// It is found by name, so the linker would leave it out of a development build.
[assembly: AlwaysLinkAssembly]

namespace Playsync
{
    /// <summary>Reads uGUI's canvases, and sends their objects the events that an input module would.</summary>
    [Preserve]
    internal sealed class UnityInterface : IInterface
    {
        [Preserve]
        public UnityInterface() { }

        public List<Widget> List()
        {
            var widgets = new List<Widget>();
            var roots = Resources.FindObjectsOfTypeAll<Canvas>()
                .Where(canvas => canvas.gameObject.scene.IsValid() && Above<Canvas>(canvas.transform.parent) == null)
                .OrderBy(canvas => canvas.name, System.StringComparer.Ordinal);
            foreach (var canvas in roots) Add(widgets, canvas.transform, new Widget { Depth = -1 }, control: null);
            return widgets;
        }

        public object? At(float x, float y) =>
            EventSystem.current == null ? null : Aim(new Vector2(x, y)).pointerCurrentRaycast.gameObject;

        public object? Reach(Widget widget)
        {
            var target = (GameObject)widget.Handle;
            var hit = Aim(target).pointerCurrentRaycast.gameObject;
            if (hit == null) return null;
            var handler = ExecuteEvents.GetEventHandler<IPointerClickHandler>(hit);
            var isOwn = hit.transform.IsChildOf(target.transform) || (handler != null && target.transform.IsChildOf(handler.transform));
            return isOwn ? target : handler != null ? handler : hit;
        }

        public void Click(Widget widget) => Click(Aim((GameObject)widget.Handle));

        public void ClickAt(float x, float y) => Click(Aim(new Vector2(x, y)));

        public void Type(Widget field, string text, bool replaces) => UnityField.Of((GameObject)field.Handle)?.Type(text, replaces);

        /// <summary>The nearest such component, on inactive objects too.</summary>
        private static T? Above<T>(Transform? place) where T : Component
        {
            for (; place != null; place = place.parent)
            {
                if (place.gameObject.TryGetComponent<T>(out var found)) return found;
            }
            return null;
        }

        /// <param name="widgets">Gets the object, and all under it.</param>
        /// <param name="place">The object.</param>
        /// <param name="parent">Its parent.</param>
        /// <param name="control">The button, toggle or field that it is part of.</param>
        private static void Add(List<Widget> widgets, Transform place, Widget parent, Widget? control)
        {
            var owner = place.gameObject;
            var selectable = owner.TryGetComponent<Selectable>(out var found) ? found : null;
            var graphic = owner.TryGetComponent<Graphic>(out var drawn) && drawn.enabled ? drawn : null;
            var field = UnityField.Of(owner);
            var widget = new Widget
            {
                Handle = owner,
                Name = owner.name,
                Path = $"{parent.Path}/{owner.name}",
                Kind = (selectable as Component ?? graphic as Component ?? place).GetType().Name,
                Depth = parent.Depth + 1,
                IsHidden = parent.IsHidden || !owner.activeInHierarchy
                    || (owner.TryGetComponent<Canvas>(out var canvas) && !canvas.enabled)
                    || (owner.TryGetComponent<CanvasGroup>(out var group) && group.enabled && group.alpha == 0),
                IsDisabled = selectable != null && (!selectable.enabled || !selectable.IsInteractable() || field?.IsReadOnly == true),
                TakesClicks = selectable != null || owner.TryGetComponent<IPointerClickHandler>(out _),
                IsField = field != null,
                IsSecret = field?.IsSecret == true,
                HasFocus = EventSystem.current != null && EventSystem.current.currentSelectedGameObject == owner,
                Text = field == null ? UnityField.Read(graphic) : field.IsSecret ? null : field.Text,
                Placeholder = field?.Placeholder != null ? UnityField.Read(field.Placeholder) : null,
            };
            // A control's first label is its own text, and a field's labels only show what it holds.
            if (control != null && selectable == null && (control.IsField || (control.Text == null && widget.IsHidden == control.IsHidden)))
            {
                if (!control.IsField) control.Text = widget.Text;
                widget.Text = null;
            }
            widgets.Add(widget);
            for (var i = 0; i < place.childCount; i++) Add(widgets, place.GetChild(i), widget, selectable != null ? widget : control);
        }

        private static PointerEventData Aim(Vector2 point)
        {
            if (EventSystem.current == null) throw new Miss("disabled");
            var pointer = new PointerEventData(EventSystem.current) { position = point, pressPosition = point, clickCount = 1 };
            var hits = new List<RaycastResult>();
            EventSystem.current.RaycastAll(pointer, hits);
            pointer.pointerPressRaycast = pointer.pointerCurrentRaycast = hits.Find(hit => hit.gameObject != null);
            return pointer;
        }

        private static PointerEventData Aim(GameObject target)
        {
            var canvas = Above<Canvas>(target.transform)!.rootCanvas;
            var camera = canvas.renderMode == RenderMode.ScreenSpaceOverlay ? null : canvas.worldCamera;
            if (camera == null && canvas.renderMode == RenderMode.WorldSpace) camera = Camera.main;
            var middle = target.transform is RectTransform area ? area.TransformPoint(area.rect.center) : target.transform.position;
            var pointer = Aim(RectTransformUtility.WorldToScreenPoint(camera, middle));
            // Rays hit only what has been drawn.
            if (pointer.pointerCurrentRaycast.gameObject == null && Application.isBatchMode)
            {
                pointer.pointerPressRaycast = pointer.pointerCurrentRaycast = new RaycastResult { gameObject = target };
            }
            return pointer;
        }

        private static void Click(PointerEventData pointer)
        {
            var hit = pointer.pointerCurrentRaycast.gameObject;
            if (hit == null) throw new Miss("hidden");
            var system = EventSystem.current;
            if (ExecuteEvents.GetEventHandler<ISelectHandler>(hit) != system.currentSelectedGameObject) system.SetSelectedGameObject(null, pointer);
            var entered = ExecuteEvents.ExecuteHierarchy(hit, pointer, ExecuteEvents.pointerEnterHandler);
            var pressed = ExecuteEvents.ExecuteHierarchy(hit, pointer, ExecuteEvents.pointerDownHandler);
            var clicked = ExecuteEvents.GetEventHandler<IPointerClickHandler>(hit);
            pointer.pointerPress = pressed != null ? pressed : clicked;
            ExecuteEvents.Execute(pointer.pointerPress, pointer, ExecuteEvents.pointerUpHandler);
            ExecuteEvents.Execute(clicked, pointer, ExecuteEvents.pointerClickHandler);
            ExecuteEvents.Execute(entered, pointer, ExecuteEvents.pointerExitHandler);
        }
    }
}
