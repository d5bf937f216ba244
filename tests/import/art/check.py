"""usage: check.py PHYSCTL [check_models | check_walk | check_million]

Imports the models of Debian's assimp-testmodels, a level that Blender makes, and a million
triangles. Rays must agree with each model's triangles as the assimp program flattens them.
"""
import json
import os
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

PHYSCTL = sys.argv[1]
MODELS = Path('/usr/share/assimp/models')
RAYS = 200

# With a part of the message that each must get.
MALFORMED = {
    'invalid/empty.obj': 'has no vertices',
    'invalid/malformed.obj': 'the face names vertex',
    'invalid/malformed2.obj': 'a face needs 3',
    'FBX/transparentTest.fbx': 'block offset is out of range',  # its zeros have become spaces
    'OBJ/number_formats.obj': 'is not a number',
    'glTF2/BoxWithInfinites-glTF-Binary/BoxWithInfinites.glb': 'not finite',
    'glTF2/IncorrectVertexArrays/Cube.gltf': 'malformed',
    'glTF2/IndexOutOfRange/AllIndicesOutOfRange.gltf': 'no faces',
    'glTF2/IndexOutOfRange/IndexOutOfRange.gltf': 'out-of-range indices',
    'glTF2/issue_3269/texcoord_crash.gltf': 'Invalid attribute',
    'glTF2/MissingBin/BoxTextured.gltf': 'could not open referenced file',
    'glTF2/RecursiveNodes/RecursiveNodes.gltf': 'its own ancestor',
    'glTF2/SchemaFailures/sceneWrongType.gltf': 'scene must be a number',
    'glTF2/TestNoRootNode/NoScene.gltf': 'scene is 0, but there are 0',
    'glTF2/wrongTypes/badArray.gltf': 'primitives must be a list',
    'glTF2/wrongTypes/badExtension.gltf': 'KHR_texture_transform',
    'glTF2/wrongTypes/badNumber.gltf': '"scale"',
    'glTF2/wrongTypes/badObject.gltf': 'pbrMetallicRoughness',
    'glTF2/wrongTypes/badString.gltf': 'name must be text',
    'glTF2/wrongTypes/badUint.gltf': '"index"',
}


def run(*words: object, lines: str = '') -> 'subprocess.CompletedProcess[str]':
    return subprocess.run([str(w) for w in words], input=lines, capture_output=True, text=True)


def ask(scene: Path, questions: list[dict[str, Any]]) -> list[Any]:
    port = run(PHYSCTL, 'port', '--embedded', scene, lines='\n'.join(map(json.dumps, questions)))
    assert port.returncode == 0, port.stderr
    return [json.loads(line) for line in port.stdout.splitlines()]


def import_model(model: Path, scene: Path, *flags: str) -> Any:
    done = run(PHYSCTL, 'import', model, '--output', scene, *flags)
    assert done.returncode == 0, done.stderr
    return json.loads(scene.read_text())


def fbx_setting(fbx: bytes, key: str, usual: float) -> float:
    text = re.search(rb'"%s",[^\n]*, *(\S+)' % key.encode(), fbx)
    binary = re.search(rb'\0%sS.{8,40}?\0\0\0\0([ID])(.{8})' % key.encode(), fbx, re.S)
    if binary:
        return float(struct.unpack_from('<i' if binary[1] == b'I' else '<d', binary[2])[0])
    return float(text[1]) if text else usual


def triangles_of(model: Path, scratch: Path) -> Any:
    """In metres, with Y up."""
    flat = scratch / 'flat.obj'
    flat.write_text('')
    if model.read_bytes()[:2] == b'\xfe\xff':
        (scratch / 'narrow.obj').write_text(model.read_text('utf-16'))
        model = scratch / 'narrow.obj'
    run('assimp', 'export', model, flat, '-ptv', '-tri')
    rows = [line.split() for line in flat.read_text('latin-1').splitlines() if line.strip()]
    vertices = np.array([row[1:4] for row in rows if row[0] == 'v'], float).reshape(-1, 3)
    if model.suffix.lower() == '.fbx':
        fbx = model.read_bytes()
        axes = ['CoordAxis', 'UpAxis', 'FrontAxis']
        vertices = vertices[:, [int(fbx_setting(fbx, a, i)) for i, a in enumerate(axes)]]
        vertices *= [fbx_setting(fbx, a + 'Sign', 1) for a in axes]
        vertices *= fbx_setting(fbx, 'UnitScaleFactor', 1) / 100
    return np.array([vertices[[int(corner.split('/')[0]) - 1 for corner in row[1:]]]
                     for row in rows if row[0] == 'f'])


def distances(triangles: Any, origin: Any, direction: Any, margin: float) -> Any:
    """Moeller and Trumbore's test, with the triangles grown by a share of their size."""
    u, v = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    p, s = np.cross(direction, v), origin - triangles[:, 0]
    q = np.cross(s, u)
    with np.errstate(all='ignore'):
        a, b, t = np.array([(s * p).sum(1), q @ direction, (q * v).sum(1)]) / (u * p).sum(1)
        return np.where((a >= -margin) & (b >= -margin) & (a + b <= 1 + margin) & (t >= 0),
                        t, np.inf)


def check_rays(model: Path, scratch: Path) -> int:
    scene = scratch / 'scene.json'
    level = import_model(model, scene)
    triangles = triangles_of(model, scratch)
    if len(triangles) == 0:
        assert 'bodies' not in level, 'it has bodies, but no triangles'
        return 0
    chance = np.random.default_rng(1)
    size = np.linalg.norm(np.ptp(triangles.reshape(-1, 3), axis=0))
    aims = (chance.dirichlet([2, 2, 2], RAYS)[:, :, None] * chance.choice(triangles, RAYS)).sum(1)
    aims[::4] += chance.normal(size=aims[::4].shape) * size / 4
    directions = chance.normal(size=aims.shape)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    origins = aims - directions * 2 * size
    answers = ask(scene, [{'op': 'raycast', 'origin': list(o), 'direction': list(d),
                           'max_distance': 10 * size} for o, d in zip(origins, directions)])
    assert len(answers) == RAYS
    for origin, direction, answer in zip(origins, directions, answers):
        got = answer['hit']['distance'] if answer['hit'] else np.inf
        least, most = (distances(triangles, origin, direction, m).min() for m in (1e-3, -1e-3))
        assert least - 1e-3 * size <= got <= most + 1e-3 * size, f'a ray went {got}, not {most}'
    return RAYS


def check_models(scratch: Path) -> None:
    good = bad = rays = 0
    for model in sorted(MODELS.rglob('*')):
        if model.suffix.lower() not in ('.gltf', '.glb', '.fbx', '.obj') or model.is_dir():
            continue
        name = str(model.relative_to(MODELS))
        reason = 'export it as glTF 2.0' if name.startswith('glTF/') else MALFORMED.get(name)
        try:
            if reason:
                done = run(PHYSCTL, 'import', model)
                assert done.returncode == 1 and not done.stdout, 'it was not refused'
                assert reason in done.stderr and model.name in done.stderr, done.stderr
                bad += 1
            else:
                rays += check_rays(model, scratch)
                good += 1
        except AssertionError as failure:
            failures.append(f'{name}: {failure}')
    assert good > 0
    print(f'{good} models agree with {rays} rays, and {bad} are refused with the reason.')


def check_walk(scratch: Path) -> None:
    """The walk that level.py describes."""
    made = run('blender', '--background', '--factory-startup', '--python-exit-code', '1',
               '--python', Path(__file__).with_name('level.py'), '--', scratch / 'level')
    assert made.returncode == 0, made.stdout + made.stderr
    paths = []
    for ending in ('glb', 'fbx'):
        scene = scratch / f'{ending}.json'
        level = import_model(scratch / f'level.{ending}', scene, '--mesh-files')
        bodies = {body['label']: body for body in level['bodies']}
        assert sorted(bodies) == ['Arch', 'Barrel-rigid', 'Deck-col', 'Floor', 'Ramp', 'Ramp.down',
                                  'Step', 'Step.001', 'Step.002', 'Wall-convcol'], sorted(bodies)
        assert bodies['Step']['shape'] == bodies['Step.002']['shape']
        assert bodies['Ramp']['shape'] == bodies['Ramp.down']['shape']
        assert np.prod(bodies['Ramp.down']['scale']) < 0
        moves = [{'op': 'move_character', 'body': 100, 'delta': [0.05, -0.1, 0]},
                 {'op': 'step'}] * 600
        answers = ask(scene, [{'op': 'add_character', 'body': 100, 'position': [0, 0.95, -2]},
                              *moves])
        path = np.array([answer['position'] for answer in answers[1::2]])
        assert abs(path[:, 1].max() - 1.9) < 0.05, 'it must cross the deck'
        assert np.allclose(path[-1], [19.7, 0.9, -2], atol=0.05), f'it ends at {path[-1]}'
        paths.append(path)
    apart = np.abs(paths[0] - paths[1]).max()
    assert apart < 1e-3, f'the walks are {apart} m apart'
    print(f'In GLB and FBX a character walks to {paths[0][-1].round(3)}, within {apart:.1g} m.')


def check_million(scratch: Path) -> None:
    side = 709
    x, z = np.divmod(np.arange(side * side), side)
    cells = (x * side + z + 1)[(x < side - 1) & (z < side - 1)]
    with open(scratch / 'hills.obj', 'w') as file:
        np.savetxt(file, np.stack([x, np.sin(x / 9) * np.cos(z / 7), z], 1), 'v %g %.4f %g')
        np.savetxt(file, cells[:, None] + [0, 1, side + 1, side], 'f %d %d %d %d')
    run('assimp', 'export', scratch / 'hills.obj', scratch / 'hills.glb', '-fglb2')
    run('blender', '--background', '--factory-startup', '--python-expr',
        f'import bpy; bpy.ops.wm.obj_import(filepath="{scratch}/hills.obj"); '
        f'bpy.ops.export_scene.fbx(filepath="{scratch}/hills.fbx", use_selection=True)')
    for ending in ('glb', 'fbx', 'obj'):
        scene, before = scratch / 'hills.json', os.times()
        import_model(scratch / f'hills.{ending}', scene, '--mesh-files')
        seconds = sum(os.times()[2:4]) - sum(before[2:4])
        hit = ask(scene, [{'op': 'raycast', 'origin': [700, 5, 7], 'direction': [0, -1, 0]}])[0]
        assert abs(hit['hit']['distance'] - 5 + np.sin(700 / 9) * np.cos(1)) < 1e-3
        print(f'{2 * len(cells)} triangles of {ending} take {seconds:.1f} s of processor time.')


failures: list[str] = []
with tempfile.TemporaryDirectory() as folder:
    for check in (check_models, check_walk, check_million):
        if len(sys.argv) == 2 or check.__name__ in sys.argv:
            check(Path(folder))
sys.exit('\n'.join(failures) or 0)
