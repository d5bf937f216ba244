"""Makes a level in Blender, and exports it as NAME.glb and NAME.fbx: blender ... -- NAME

A walk along X at Blender's y = 2 passes through a cloud that is not imported and an arch whose
colliders leave it open, up instanced steps and a ramp, over a deck, down the ramp's mirror image,
and ends at a wall.
"""
import sys

import bpy
import numpy

numpy.bool = bool  # the glTF exporter of Blender 3.4 uses this name, which numpy 1.24 dropped

FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


def mesh(material, vertices, faces):
    data = bpy.data.meshes.new(material)
    data.from_pydata(vertices, [], faces)
    data.materials.append(bpy.data.materials.get(material) or bpy.data.materials.new(material))
    return data


def box(material, length, width, height):
    """It starts at the origin along X and Z."""
    return mesh(material, [(x, y, z) for x in (0, length) for y in (-width / 2, width / 2)
                           for z in (0, height)], FACES)


def place(name, data, location, scale=(1, 1, 1), parent=None):
    thing = bpy.data.objects.new(name, data)
    thing.location, thing.scale, thing.parent = location, scale, parent
    bpy.context.scene.collection.objects.link(thing)
    return thing


bpy.ops.wm.read_factory_settings(use_empty=True)
# Its X is the world's Y, and it is twice the size; the street turns that back.
town = place('Town', None, (0, 2, 0), (2, 2, 2))
town.rotation_euler.z = numpy.pi / 2
street = place('Street', None, (0, 0, 0), (0.5, 0.5, 0.5), town)
street.rotation_euler.z = -numpy.pi / 2

place('Floor', box('Grass', 30, 10, 1), (-2, 0, -1))
place('Cloud-noimp', box('Mist', 0.5, 2, 3), (1, 0, 0), parent=street)
place('Arch', box('Stone', 0.5, 3, 3), (2, 0, 0), parent=street)
for i, y in enumerate((-1, 1)):
    place(f'UCX_Arch_0{i}', box('Stone', 0.5, 0.5, 3), (2, y, 0), parent=street)
step = box('Stone', 1, 2, 0.2)
for i in range(3):
    place('Step', step, (4 + i, 0, 0), (1, 1, i + 1), street)
ramp = mesh('Wood', [(0, -1, 0), (0, 1, 0), (2, -1, 0), (2, 1, 0), (2, -1, 0.4), (2, 1, 0.4)],
            [(0, 1, 3, 2), (2, 3, 5, 4), (0, 4, 5, 1), (0, 2, 4), (1, 5, 3)])
place('Ramp', ramp, (7, 0, 0.6), parent=street)
place('Deck-col', box('Wood', 2, 2, 0.1), (9, 0, 0.9), parent=street)
place('Ramp.down', ramp, (15, 0, 0), (-2, 1, 2.5), street)
place('Barrel-rigid', box('Wood', 0.5, 0.5, 1), (17, 2, 0), parent=street)
place('Wall-convcol', box('Stone', 1, 4, 3), (20, 0, 0), parent=street)

bpy.ops.export_scene.gltf(filepath=sys.argv[-1] + '.glb', export_format='GLB')
bpy.ops.export_scene.fbx(filepath=sys.argv[-1] + '.fbx')
